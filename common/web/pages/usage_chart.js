// One of the cluster's figures over time, under a line for how much there is of it.

import {el} from './dom.js';
import {duration} from './format.js';

/** @typedef {Totals & {time_ms: number}} Sample */

/**
 * @typedef {object} Series
 * @property {string} title
 * @property {(sample: Sample) => number} area
 * @property {(sample: Sample) => number} line
 * @property {(value: number) => string} label
 */

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function shape(tag, attributes) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * @param {Sample[]} samples each the mean over the period that ends at its time
 * @param {number} periodMs
 * @param {Series} series
 */
export function usageChart(samples, periodMs, series) {
  const end = samples.at(-1)?.time_ms ?? 0;
  const span = Math.max(end - (samples[0]?.time_ms ?? 0) + periodMs, 60000);
  const top = Math.ceil(Math.max(1, ...samples.map(series.line), ...samples.map(series.area)));
  const x = (/** @type {number} */ time) => (100 - 100 * (end - time) / span).toFixed(2);
  const steps = (/** @type {(sample: Sample) => number} */ value) =>
      samples.map(sample => `V${(100 - 100 * value(sample) / top).toFixed(1)}H${x(sample.time_ms)}`)
          .join('');
  const left = x((samples[0]?.time_ms ?? end) - periodMs);
  const start = `M${left} 100`;

  const peak = series.label(Math.max(0, ...samples.map(series.area)));
  const plot = shape('svg', {
    viewBox: '0 0 100 100',
    preserveAspectRatio: 'none',
    role: 'img',
    'aria-label': `${series.title}: at most ${peak}`
  });
  plot.append(
      shape('path', {class: 'area', d: `${start}${steps(series.area)}V100z`}),
      shape('path', {class: 'line', d: start + steps(series.line).replace(/^V/, `M${left} `)}));
  return el(
      'figure', {class: 'usage'},
      el('figcaption', {class: 'ends'}, el('span', {}, series.title),
         el('small', {}, `0 to ${series.label(top)}`)),
      plot,
      el('div', {class: 'ends'}, el('small', {}, `${duration(span).replace(/ 0 \w+$/, '')} ago`),
         el('small', {}, 'now')));
}
