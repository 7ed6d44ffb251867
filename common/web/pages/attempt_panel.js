// The selected attempt: what it did, and its log.

import {attemptLabel, grouped} from './attempts.js';
import {el, show} from './dom.js';
import {bytes, count, counted, duration, percent} from './format.js';
import {badge, button, facts, hint} from './parts.js';

/** @typedef {import('./attempts.js').Attempts} Attempts */

const KEY_REPEAT_MS = 100;  // a log is not read for each attempt that an arrow key passes

/** @param {Attempt} attempt */
function phaseTimes(attempt) {
  return Array.from(grouped(attempt.phases, ([name]) => name), ([name, spans]) => {
    const ms = spans.reduce((sum, [, from, to]) => sum + to - from, 0);
    const times = spans.length > 1 ? ` in ${spans.length}` : '';
    return el('span', {class: 'key'}, el('i', {class: name}), `${name} ${duration(ms)}${times}`);
  });
}

/**
 * @param {Attempt} attempt
 * @param {Attempts} attempts
 */
function attemptFacts(attempt, attempts) {
  return facts({
    'Cause':
        attempt.cause && el('span', {class: attempt.state === 'FAILED' && 'bad'}, attempt.cause),
    'Attempt': attempt.id,
    'Worker': attempt.worker,
    'Time': duration(attempts.timeOf(attempt)),
    'Progress': attempt.state !== 'SUCCEEDED' && percent(attempt.progress),
    'Phases': attempt.phases.length > 0 && phaseTimes(attempt),
    'Input': attempt.input,
    'Read': attempt.bytes !== null &&
        `${bytes(attempt.bytes)}, ${counted(attempt.records ?? 0, 'record')}`,
    'Heaviest key': attempt.heavy_key !== null &&
        [el('code', {}, attempt.heavy_key), ` × ${count(attempt.heavy_key_records ?? 0)}`],
    'Status': attempt.status,
  });
}

export class AttemptPanel {
  id = '';
  /** Whether the log may grow, or has yet to be read. */
  logIsStale = false;
  timer = 0;
  summary = el('div', {'aria-live': 'polite'});
  details = el('div');
  logNote = el('div');
  log = el('pre', {tabindex: '0', role: 'region', 'aria-label': 'Log'});

  /**
   * @param {(attempt: string) => Promise<LogTail>} readLog
   * @param {() => void} close
   */
  constructor(readLog, close) {
    this.readLog = readLog;
    this.element =
        el('section',
           {class: 'attempt', tabindex: '-1', 'aria-label': 'Selected attempt', hidden: true},
           el('div', {class: 'ends'}, this.summary, button('Close', close)), this.details,
           this.logNote, this.log);
  }

  /**
   * Call it again whenever `attempts` has changed.
   * @param {string} id empty for none
   * @param {Attempts} attempts
   */
  update(id, attempts) {
    this.element.hidden = !id;
    if (id !== this.id) {
      this.id = id;
      this.logIsStale = true;
      this.log.hidden = true;
      show(this.logNote, hint('Reading the log…'));
    }
    clearTimeout(this.timer);
    if (!id) return;
    const attempt = attempts.find(id);
    show(this.summary, el('h3', {}, attempt ? [attemptLabel(attempt), badge(attempt.state)] : id));
    show(this.details, attempt && attemptFacts(attempt, attempts));
    if (this.logIsStale)
      this.timer = setTimeout(() => this.showLog(id, attempt?.state === 'RUNNING'), KEY_REPEAT_MS);
  }

  /**
   * @param {string} id
   * @param {boolean} grows
   */
  async showLog(id, grows) {
    const tail = await this.readLog(id).catch((/** @type {Error} */ error) => error);
    if (id !== this.id) return;
    if (tail instanceof Error)
      return show(this.logNote, hint(`The log cannot be read. ${tail.message}`));
    this.logIsStale = grows;
    const command =
        el('code', {}, `weft job logs ${id.replace(/^attempt(_\d+_\d+).*/, 'job$1')} ${id}`);
    show(this.logNote,
         !tail.whole
             ? hint(tail.text ? 'Only the end of the log is here. ' : 'The log is not here. ',
                    command, ' prints what is kept.')
             : !tail.text
             ? hint(grows ? 'It has written nothing to its log so far.' : 'No log is kept for it.')
             : null);
    const {log} = this;
    const atEnd = log.hidden || log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
    log.hidden = !tail.text;
    show(log, tail.text);
    if (atEnd) log.scrollTop = log.scrollHeight;
  }
}
