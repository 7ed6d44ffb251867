// All jobs, filtered and in pages. The filter is kept in the address, so that it can be shared.

import {get, keepCurrent} from './api.js';
import {el, show} from './dom.js';
import {count} from './format.js';
import {jobTable} from './job_table.js';
import {hint} from './parts.js';

const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 150;
const STATE_CHOICES = [
  ['Any state', ''],
  ['Not ended', 'QUEUED,RUNNING,COMMITTING,KILLING,FAILING'],
  ['Succeeded', 'SUCCEEDED'],
  ['Failed', 'FAILED'],
  ['Killed', 'KILLED'],
];

/**
 * @param {{jobs: Job[], total: number}} list
 * @param {number} offset
 * @param {(offset: number) => void} turnTo
 */
function pager(list, offset, turnTo) {
  /** @type {(label: string, to: number, possible: boolean) => Child} */
  const turn = (label, to, possible) => el(
      'button',
      {type: 'button', 'aria-disabled': String(!possible), onclick: () => possible && turnTo(to)},
      label);
  const end = offset + list.jobs.length;
  return [
    el('span', {class: 'hint'}, `${count(offset + 1)}–${count(end)} of ${count(list.total)}`),
    turn('Newer', Math.max(offset - PAGE_SIZE, 0), offset > 0),
    turn('Older', end, end < list.total),
  ];
}

/**
 * @param {URLSearchParams} query
 * @return {Page}
 */
export function jobsPage(query) {
  const text = el('input', {
    type: 'search',
    placeholder: 'Filter by name, id or user',
    'aria-label': 'Filter jobs',
    maxlength: '200'
  });
  const state = el('select', {'aria-label': 'State'},
                   STATE_CHOICES.map(([name, value]) => el('option', {value}, name)));
  text.value = query.get('q') ?? '';
  state.selectedIndex =
      Math.max(STATE_CHOICES.findIndex(([, value]) => value === query.get('state')), 0);
  let offset = Number(query.get('offset')?.match(/^\d{1,9}$/) ?? 0);
  const pages = el('div', {class: 'pager'});
  const results = el('section', {class: 'card', 'aria-label': 'Jobs'});

  function filter() {
    const given = Object.entries(
        {q: text.value.trim(), state: state.value, offset: offset ? String(offset) : ''});
    return new URLSearchParams(given.filter(([, value]) => value)).toString();
  }

  return (main, signal) => new Promise((_resolve, refuse) => {
           let search = new AbortController();
           let typing = 0;

           /** @param {number} to the offset */
           function turnTo(to) {
             search.abort();
             if (signal.aborted) return;
             const current = (search = new AbortController()).signal;
             offset = to;
             const wanted = filter();
             history.replaceState(null, '', `#/jobs${wanted && '?'}${wanted}`);
             keepCurrent(current, () => refresh(wanted, current)).catch(refuse);
           }

           /**
            * @param {string} wanted
            * @param {AbortSignal} current
            */
           async function refresh(wanted, current) {
             const [list, cluster] = await Promise.all(
                 [get(`jobs?limit=${PAGE_SIZE}${wanted && '&'}${wanted}`), get('cluster')]);
             if (current.aborted) return false;
             if (!list.jobs.length && offset) turnTo(0);
             show(pages, list.jobs.length > 0 && pager(list, offset, turnTo));
             show(results,
                  list.jobs.length
                      ? jobTable(list.jobs, cluster.now_ms)
                      : hint(wanted ? 'No job matches.' : 'No job has been submitted yet.'));
             return true;
           }

           text.oninput = () => {
             clearTimeout(typing);
             typing = setTimeout(() => turnTo(0), TYPING_PAUSE_MS);
           };
           state.onchange = () => turnTo(0);
           signal.addEventListener('abort', () => search.abort());
           document.title = 'Jobs · weft';
           main.append(el('h1', {}, 'Jobs'),
                       el('div', {class: 'toolbar', role: 'search'}, text, state, pages), results);
           turnTo(offset);
         });
}
