// Where a job's time went: by phase, and which attempts took longest.

import {attemptLabel, grouped, largest, median, stageOf} from './attempts.js';
import {el} from './dom.js';
import {duration, percent} from './format.js';
import {hint, meter, table} from './parts.js';

/** @typedef {import('./attempts.js').Attempts} Attempts */

const LONGEST_SHOWN = 5;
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
  return table(rows, [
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
                          `${ratio.toFixed(ratio < 99.95 ? 1 : 0)}×`)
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
  const typical =
      new Map(Array.from(grouped(longest, stageOf), ([stage, [{kind, step, round}]]) => {
        const peers = attempts.all.filter(each => each.kind === kind && each.step === step &&
                                              each.round === round && each.state === 'SUCCEEDED');
        return [stage, median(peers.map(each => attempts.timeOf(each)))];
      }));
  return table(longest, [
    [
      'Attempt', '',
      each => [attemptLink(each, openAttempt),
               each.state !== 'SUCCEEDED' &&
                   el('span', {class: 'hint'}, ` ${each.state.toLowerCase()}`)]
    ],
    ['Worker', 'wide optional', each => el('span', {class: 'clipped'}, each.worker)],
    ['Time', 'number', each => duration(attempts.timeOf(each))],
    [
      'To median', 'number',
      each => timesMedian(attempts.timeOf(each), typical.get(stageOf(each)) ?? 0)
    ],
  ]);
}
