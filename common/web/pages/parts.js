// Pieces that several pages use.

import {el} from './dom.js';
import {capitalized} from './format.js';

/** @type {Record<string, string>} */
const STATE_MARKS = {
  SUCCEEDED: '✓',
  FAILED: '✕',
  FAILING: '✕',
  KILLED: '■',
  KILLING: '■',
  QUEUED: '○'
};

/**
 * A state by its shape and name as well as its colour.
 * @param {string} state
 */
export function badge(state) {
  const mark = el('span', {'aria-hidden': 'true'}, STATE_MARKS[state] ?? '●');
  return el('span', {class: `badge ${state.toLowerCase()}`}, mark, capitalized(state));
}

/**
 * Decoration for a figure that stands beside it.
 * @param {number} share
 * @param {string} color a class, such as the name of a phase
 */
export function meter(share, color = '') {
  const width = Math.min(Math.max(share || 0, 0), 1) * 100;
  return el('span', {class: 'meter'},
            el('span', {class: `fill ${color}`, style: `width: ${width}%`}));
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return el('section', {class: 'card', 'aria-label': title}, el('h2', {}, title), children);
}

/** @param {Child[]} children */
export function hint(...children) {
  return el('p', {class: 'hint'}, children);
}

/**
 * @param {string} label
 * @param {() => void} onclick
 */
export function button(label, onclick) {
  return el('button', {type: 'button', onclick}, label);
}

/**
 * @param {string} label
 * @param {string} value
 * @param {Child} remark
 */
export function tile(label, value, remark = '') {
  return el('div', {class: 'tile'}, el('span', {}, label), el('b', {}, value),
            el('small', {}, remark));
}

/**
 * Leaves out the facts that have no value.
 * @param {Record<string, Child>} values by name
 */
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value);
  return el('dl', {},
            known.map(([name, value]) => el('div', {}, el('dt', {}, name), el('dd', {}, value))));
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {[string, string, (row: Row) => Child][]} columns each a heading, a class and its cells
 */
export function table(rows, columns) {
  const headings = columns.map(([name, kind]) => el('th', {class: kind, scope: 'col'}, name));
  const cells = (/** @type {Row} */ row) =>
      columns.map(([, kind, cell]) => el('td', {class: kind}, cell(row)));
  const body = el('tbody', {}, rows.map(row => el('tr', {}, cells(row))));
  return el('div', {class: 'table'},
            el('table', {}, el('thead', {}, el('tr', {}, headings)), body));
}
