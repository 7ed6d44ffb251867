// All jobs, filtered and in pages. The filter is kept in the address, so that it can be shared.

import {get, keepCurrent} from './api.js';
import {el, show} from './dom.js';
import {count} from './format.js';
import {jobTable} from './job_table.js';
import {hint} from './parts.js';

const DEFAULT_PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 150;
const STATE_CHOICES = [
  ['Any state', ''],
  ['Not ended', 'QUEUED,RUNNING,COMMITTING,KILLING,FAILING'],
  ['Succeeded', 'SUCCEEDED'],
  ['Failed', 'FAILED'],
  ['Killed', 'KILLED'],
];

class JobList {
  text = el('input', {
    type: 'search',
    placeholder: 'Filter by name, id or user',
    'aria-label': 'Filter jobs',
    maxlength: '200'
  });
  state = el('select', {'aria-label': 'State'},
             STATE_CHOICES.map(([name, value]) => el('option', {value}, name)));
  pager = el('div', {class: 'pager'});
  toolbar = el('div', {class: 'toolbar', role: 'search'}, this.text, this.state, this.pager);
  results = el('section', {class: 'card', 'aria-label': 'Jobs'});
  search = new AbortController();
  typing = 0;

  /**
   * @param {URLSearchParams} query
   * @param {(error: unknown) => void} fail
   */
  constructor(query, fail) {
    this.fail = fail;
    this.pageSize = Number(query.get('limit')?.match(/^[1-9]\d{0,2}$/) ?? DEFAULT_PAGE_SIZE);
    this.text.value = query.get('q') ?? '';
    this.state.selectedIndex =
        Math.max(STATE_CHOICES.findIndex(([, value]) => value === query.get('state')), 0);
    this.text.oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.turnTo(0), TYPING_PAUSE_MS);
    };
    this.state.onchange = () => this.turnTo(0);
    this.turnTo(Number(query.get('offset')?.match(/^\d{1,9}$/) ?? 0));
  }

  stop() {
    clearTimeout(this.typing);
    this.search.abort();
  }

  /** @param {number} offset */
  turnTo(offset) {
    this.stop();
    const {signal} = this.search = new AbortController();
    const given = {
      q: this.text.value.trim(),
      state: this.state.value,
      offset: `${offset}`,
      limit: `${this.pageSize}`
    };
    const query = new URLSearchParams(Object.entries(given).filter(([, value]) => value));
    history.replaceState(null, '', `#/jobs?${query}`);
    keepCurrent(signal, async () => {
      const [{jobs, total}, cluster] = await Promise.all([get(`jobs?${query}`), get('cluster')]);
      if (signal.aborted) return false;
      if (!jobs.length && offset) this.turnTo(0);
      const none = given.q || given.state ? 'No job matches.' : 'No job has been submitted yet.';
      show(this.pager, jobs.length > 0 && this.pageButtons(offset, offset + jobs.length, total));
      show(this.results, jobs.length ? jobTable(jobs, cluster.now_ms) : hint(none));
      return true;
    }).catch(this.fail);
  }

  /**
   * A button that leads nowhere is not `disabled`, which would take the focus from it.
   * @param {number} offset
   * @param {number} end
   * @param {number} total
   */
  pageButtons(offset, end, total) {
    /** @type {(label: string, to: number, possible: boolean) => Child} */
    const turn = (label, to, possible) => {
      const onclick = () => possible && this.turnTo(to);
      return el('button', {type: 'button', 'aria-disabled': String(!possible), onclick}, label);
    };
    return [
      el('span', {class: 'hint'}, `${count(offset + 1)}–${count(end)} of ${count(total)}`),
      turn('Newer', Math.max(offset - this.pageSize, 0), offset > 0),
      turn('Older', end, end < total),
    ];
  }
}

/**
 * @param {URLSearchParams} query
 * @return {Page}
 */
export function jobsPage(query) {
  return (main, signal) => {
    document.title = 'Jobs · weft';
    return new Promise((_resolve, reject) => {
      const list = new JobList(query, reject);
      signal.addEventListener('abort', () => list.stop());
      main.append(el('h1', {}, 'Jobs'), list.toolbar, list.results);
    });
  };
}
