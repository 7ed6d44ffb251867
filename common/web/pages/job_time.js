// Where a job's time went: by phase, and which attempts took longest.

import {attemptLabel, largest} from './attempts.js';
import {el} from './dom.js';
import {count, duration, percent} from './format.js';
import {hint, meter, table} from './parts.js';

/** @typedef {import('./attempts.js').Attempts} Attempts */

const LONGEST_SHOWN = 5;
const LEAST_STRAGGLER_MS = 3000;
const STRAGGLES = 3;          // times the median
export const STANDS_OUT = 2;  // times the median

/** @type {Record<string, string>} */
const PHASE_COLORS = {
  'read and map': 'map',
  'sort and spill': 'spill',
  'merge spills': 'merge',
  'wait for maps and copy': 'copy',
  'merge, reduce and write': 'reduce',
};

/**
 * @param {Record<string, number>} taskMs by phase
 * @param {Attempts} attempts
 */
export function timeByPhase(taskMs, attempts) {
  const rows = Object.entries(taskMs).map(([name, ms]) => ({name, ms, color: PHASE_COLORS[name]}));
  for (const color of ['failed', 'killed']) {
    const state = color.toUpperCase();
    const ms = attempts.all.reduce(
        (sum, each) => each.state === state ? sum + attempts.timeOf(each) : sum, 0);
    if (ms)
      rows.push({name: `attempts that ${color === 'killed' ? 'were ' : ''}${color}`, ms, color});
  }
  const total = rows.reduce((sum, row) => sum + row.ms, 0);
  if (!total) return hint('No task has ended that took measurable time.');
  return table(rows.filter(row => row.ms > 0), [
    ['Phase', '', row => row.name],
    [
      'Share', 'wide',
      row => el('span', {class: 'figure'}, meter(row.ms / total, row.color),
                percent(row.ms / total + 0.005))
    ],
    ['Task time', 'number', row => duration(row.ms)],
  ]);
}

/**
 * @param {Attempt} attempt
 * @param {(attempt: string) => void} openAttempt
 */
export function attemptLink(attempt, openAttempt) {
  return el('button', {type: 'button', class: 'link', onclick: () => openAttempt(attempt.id)},
            attemptLabel(attempt));
}

/**
 * @param {number} value
 * @param {number} typical
 */
export function timesMedian(value, typical) {
  const ratio = value / typical;
  return typical > 0 ? el('span', {class: ratio >= STANDS_OUT && 'outlier'},
                          `${ratio < 99.95 ? ratio.toFixed(1) : count(ratio)}×`)
                     : '–';
}

/**
 * A running attempt is listed too, so that a straggler shows while it can still be acted on.
 * @param {Attempts} attempts
 * @param {(attempt: string) => void} openAttempt
 */
export function longestAttempts(attempts, openAttempt) {
  if (!attempts.all.length) return hint('No attempt has started.');
  const longest = largest(attempts.all, LONGEST_SHOWN, each => attempts.timeOf(each));
  return table(longest, [
    [
      'Attempt', '',
      each => [attemptLink(each, openAttempt),
               each.state !== 'SUCCEEDED' &&
                   el('span', {class: 'hint'}, ` ${each.state.toLowerCase()}`)]
    ],
    ['Worker', 'wide optional', each => el('span', {class: 'clipped'}, each.worker)],
    ['Time', 'number', each => duration(attempts.timeOf(each))],
    ['To median', 'number', each => timesMedian(attempts.timeOf(each), attempts.usualTime(each))],
  ]);
}

/**
 * Names the running attempt that is furthest behind its kind, if one is far behind.
 * @param {Attempts} attempts
 * @param {(attempt: string) => void} openAttempt
 */
export function stragglerNote(attempts, openAttempt) {
  const late = attempts.all.filter(each => {
    const usual = each.end_ms === null && attempts.usualTime(each);
    return usual && attempts.timeOf(each) >= Math.max(STRAGGLES * usual, LEAST_STRAGGLER_MS);
  });
  const [worst] = largest(late, 1, each => attempts.timeOf(each));
  if (!worst) return null;
  const [time, usual] = [attempts.timeOf(worst), attempts.usualTime(worst)].map(duration);
  const others = late.length > 1 ? ` ${count(late.length - 1)} more lag too.` : '';
  return el('p', {class: 'straggler'}, el('b', {}, 'Lagging: '), attemptLink(worst, openAttempt),
            ` has run for ${time} on ${worst.worker}, where the median is ${usual}.${others}`);
}
