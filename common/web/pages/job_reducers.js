// How evenly the reducers shared the data, and which keys are to blame if they did not.

import {grouped, largest, median, stageOf} from './attempts.js';
import {el, show} from './dom.js';
import {bytes, count, counted, percent} from './format.js';
import {attemptLink, STANDS_OUT, timesMedian} from './job_time.js';
import {card, table} from './parts.js';

const MOST_COLUMNS = 120;  // past that, a column shows the fullest of several reducers
const FULLEST_SHOWN = 5;

/** @param {Attempt} reducer */
function sizeOf(reducer) {
  return reducer.bytes ?? 0;
}

/**
 * @param {Attempt[]} reducers by number
 * @param {number} typical
 * @param {(attempt: string) => void} openAttempt
 */
function reducerChart(reducers, typical, openAttempt) {
  const each = Math.ceil(reducers.length / MOST_COLUMNS);
  const shown =
      Array.from({length: Math.ceil(reducers.length / each)},
                 (_, i) => largest(reducers.slice(i * each, (i + 1) * each), 1, sizeOf)[0]);
  const most = Math.max(...shown.map(sizeOf));
  const height = (/** @type {number} */ size) => `height: ${100 * size / Math.max(most, 1)}%`;
  const columns = shown.map(reducer => {
    const bar = el('span', {
      class: sizeOf(reducer) > STANDS_OUT * typical ? 'heavy' : 'reduce',
      style: height(sizeOf(reducer))
    });
    return el('div', {
      title: `reduce ${reducer.task}: ${bytes(sizeOf(reducer))}`,
      onclick: () => openAttempt(reducer.id)
    },
              bar);
  });
  const sizes = `the median has ${bytes(typical)}, the fullest ${bytes(most)}`;
  const sharing = each > 1 ? `. A column is the fullest of ${each}` : '';
  const caption = `${counted(reducers.length, 'reducer')}: ${sizes}${sharing}`;
  return el('figure', {}, el('figcaption', {}, el('small', {}, caption)),
            el('div', {class: 'columns', 'aria-hidden': 'true'}, columns,
               el('hr', {style: height(typical)})),
            el('div', {class: 'ends'}, [
              reducers[0], reducers.at(-1)
            ].slice(0, reducers.length).map(end => el('small', {}, `reduce ${end?.task}`))));
}

/** @param {Attempt} reducer */
function heavyKey({heavy_key: key, heavy_key_records: values, records}) {
  if (key === null || !values) return '–';
  const all = Math.max(records ?? 0, values);
  const share = values / all < 0.01 ? 'under 1%' : percent(values / all);
  return [
    el('code', {class: 'clipped'}, key || '(empty)'),
    el('small', {}, `${counted(values, 'record')}, ${share} of ${count(all)}`),
  ];
}

export class Reducers {
  /** @type {Map<string, Attempt[]>} */
  steps = new Map();
  choice = el('select', {'aria-label': 'Step'});
  body = el('div', {class: 'pair'});
  element = card('Bytes per reducer', this.choice, this.body);

  /** @param {(attempt: string) => void} openAttempt */
  constructor(openAttempt) {
    this.openAttempt = openAttempt;
    this.element.hidden = true;
    this.choice.onchange = () => this.showStep();
  }

  /** @param {Attempt[]} attempts by when they started */
  update(attempts) {
    this.steps = grouped(
        attempts.filter(each => each.kind === 'reduce' && each.state === 'SUCCEEDED'), stageOf);
    this.element.hidden = !this.steps.size;
    this.choice.hidden = this.steps.size < 2;
    show(this.choice,
         Array.from(this.steps,
                    ([value, [first]]) =>
                        el('option', {value}, `Step ${first.step}, round ${first.round}`)));
    this.showStep();
  }

  showStep() {
    const latest = new Map(this.steps.get(this.choice.value)?.map(each => [each.task, each]));
    const reducers = Array.from(latest.values()).sort((a, b) => a.task - b.task);
    if (!reducers.length) return;
    const typical = median(reducers.map(sizeOf));
    show(this.body, reducerChart(reducers, typical, this.openAttempt),
         table(largest(reducers, FULLEST_SHOWN, sizeOf), [
           ['Fullest', '', each => attemptLink(each, this.openAttempt)],
           ['Bytes', 'number', each => bytes(sizeOf(each))],
           ['To median', 'number optional', each => timesMedian(sizeOf(each), typical)],
           ['Heaviest key', 'wide', heavyKey],
         ]));
  }
}
