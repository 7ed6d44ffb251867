// Everything about one job, whether it comes from the master or from a report.

import {AttemptPanel} from './attempt_panel.js';
import {Attempts} from './attempts.js';
import {el, show} from './dom.js';
import {capitalized, percent} from './format.js';
import {Reducers} from './job_reducers.js';
import {jobFailures, jobFindings, jobHeading, jobProgress, jobTiles} from './job_summary.js';
import {longestAttempts, stragglerNote, timeByPhase} from './job_time.js';
import {Counters, settingsTables} from './job_values.js';
import {button, card, hint} from './parts.js';
import {Timeline} from './timeline.js';
import {followKeys, followPointer, nextFailed, ZOOM_STEP} from './timeline_input.js';

const LEGEND = ['map', 'spill', 'copy', 'merge', 'reduce', 'other', 'failed', 'killed'];

export class JobView {
  attempts = new Attempts();
  /** @type {{job: Job, taskMs: Record<string, number>, now: number}|undefined} */
  latest;

  heading = el('div');
  tiles = el('div');
  verdicts = el('div', {class: 'stack'});
  noAttempts = hint('Reading the timeline…');
  times = el('div', {class: 'pair'});
  counters = new Counters();
  settings = el('div');

  /**
   * @param {(attempt: string) => Promise<LogTail>} readLog
   * @param {AbortSignal} signal says that the page has been left
   */
  constructor(readLog, signal) {
    this.timeline = new Timeline(signal);
    this.panel = new AttemptPanel(readLog, () => {
      this.select('');
      this.timeline.canvas.focus();
    });
    this.reducers = new Reducers(this.openAttempt);
    this.failedButton =
        button('Next failed', () => this.select(nextFailed(this.timeline)?.id ?? ''));
    this.plot = this.timelineWithControls();
    this.element =
        el('div', {class: 'stack'}, this.heading, this.verdicts, this.tiles,
           card('Timeline', this.noAttempts, this.plot, this.panel.element), this.times,
           this.reducers.element, this.counters.element, card('Settings', this.settings));
  }

  /** @return {HTMLElement} */
  timelineWithControls() {
    const {timeline} = this;
    const choose = (/** @type {Attempt|undefined} */ attempt) => this.select(attempt?.id ?? '');
    followKeys(timeline, choose);
    const legend = el('div', {class: 'legend'},
                      LEGEND.map(name => el('span', {class: 'key'}, el('i', {class: name}), name)));
    /** @type {(sign: string, title: string, factor: number) => Child} */
    const zoom = (sign, title, factor) => el(
        'button',
        {type: 'button', title, 'aria-label': title, onclick: () => timeline.zoom(factor)}, sign);
    const buttons =
        el('div', {class: 'pager'}, this.failedButton, zoom('+', 'Zoom in', ZOOM_STEP),
           zoom('−', 'Zoom out', 1 / ZOOM_STEP), button('All', () => timeline.showAll()));
    const help = el(
        'p', {class: 'hint optional'},
        'Click an attempt for its log. Drag to zoom in, and with Shift to move. Keys: arrows, F for the next failed, + − 0.');
    return el('div', {hidden: true}, el('div', {class: 'toolbar'}, legend, buttons),
              timeline.element, followPointer(timeline, choose), help);
  }

  /** @param {string} id of an attempt, or empty */
  select(id) {
    this.timeline.select(this.attempts.find(id));
    this.panel.update(id, this.attempts);
  }

  /** @type {(id: string) => void} */
  openAttempt = id => {
    this.select(id);
    this.panel.element.focus({preventScroll: true});
    this.panel.element.scrollIntoView({block: 'center'});
  };

  /**
   * @param {Job} job
   * @param {Record<string, number>} taskMs by phase
   * @param {JobSettings|null} settings
   * @param {number} now on the master's clock
   */
  showJob(job, taskMs, settings, now) {
    this.latest = {job, taskMs, now};
    const state = job.state === 'RUNNING' ? percent(job.progress ?? 0) : capitalized(job.state);
    document.title = `${state} · ${job.name} · weft`;
    show(this.heading, jobHeading(job));
    this.showSummary(job, now);
    this.counters.update(job.counters);
    show(this.settings, settings ? settingsTables(settings) : hint('They were not kept.'));
  }

  /**
   * @param {Job} job
   * @param {number} now
   */
  showSummary(job, now) {
    const {attempts, openAttempt} = this;
    show(this.verdicts, jobProgress(job, stragglerNote(attempts, openAttempt)),
         jobFailures(job, openAttempt), jobFindings(job));
    show(this.tiles, jobTiles(job, attempts.all, now));
  }

  /**
   * Call it after showJob().
   * @param {TimelinePiece} piece
   */
  addTimeline(piece) {
    const {attempts, latest} = this;
    attempts.add(piece);
    if (piece.more || !latest) return;
    const {job, taskMs, now} = latest;
    this.plot.hidden = !attempts.all.length;
    this.noAttempts.hidden = !this.plot.hidden;
    this.noAttempts.textContent =
        job.ended_ms === null ? 'No attempt has started yet.' : 'No attempt is on record.';
    this.failedButton.hidden = !attempts.all.some(attempt => attempt.state === 'FAILED');
    this.timeline.update(attempts, job.submitted_ms);
    this.panel.update(this.panel.id, attempts);
    this.reducers.update(attempts.all);
    this.showSummary(job, now);
    show(this.times, card('Where the tasks’ time went', timeByPhase(taskMs, attempts)),
         card('Longest attempts', longestAttempts(attempts, this.openAttempt)));
  }
}
