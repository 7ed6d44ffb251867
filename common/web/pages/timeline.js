// The timeline of attempts by worker: what part of it is in view, and what is selected.

import {Attempts} from './attempts.js';
import {el} from './dom.js';
import {Layout} from './timeline_layout.js';
import {AXIS_HEIGHT, paintTimeline} from './timeline_paint.js';

const MOST_HEIGHT = 520;  // more is scrolled
const LEAST_SPAN_MS = 10;
const REACH_PIXELS = 4;

export class Timeline {
  layout = new Layout(new Attempts());
  origin = 0;
  /**
   * Absent while all of the job is shown, so that the view grows with it.
   * @type {[number, number]|undefined}
   */
  zoomed;
  /** @type {Attempt|undefined} */
  selected;
  /** @type {[number, number]|undefined} */
  brush;
  frame = 0;

  canvas = el('canvas', {
    tabindex: '0',
    role: 'application',
    'aria-label':
        'Timeline of attempts. Arrow keys select one, F the next that failed; plus and minus zoom.',
  });
  sheet = el('div', {}, this.canvas);
  element = el('div', {class: 'timeline', tabindex: '-1'}, this.sheet);

  /** @param {AbortSignal} signal */
  constructor(signal) {
    const resizes = new ResizeObserver(() => this.redraw());
    resizes.observe(this.element);
    signal.addEventListener('abort', () => resizes.disconnect());
    matchMedia('(prefers-color-scheme: dark)')
        .addEventListener('change', () => this.redraw(), {signal});
    this.element.onscroll = () => this.redraw();
  }

  /**
   * @param {Attempts} attempts
   * @param {number} origin when the job was submitted
   */
  update(attempts, origin) {
    this.layout = new Layout(attempts);
    this.origin = origin;
    this.selected = this.selected && attempts.find(this.selected.id);
    this.sheet.style.height = `${AXIS_HEIGHT + this.layout.height}px`;
    this.canvas.style.height = `${this.height}px`;
    this.element.style.height = `${this.height}px`;
    this.redraw();
  }

  get height() {
    return Math.min(AXIS_HEIGHT + this.layout.height, MOST_HEIGHT);
  }

  get left() {
    return Math.round(Math.min(this.canvas.clientWidth / 5, 150));
  }

  get range() {
    return this.zoomed ?? [this.layout.from, this.layout.to];
  }

  get msPerPixel() {
    const [from, to] = this.range;
    return (to - from) / Math.max(this.canvas.clientWidth - this.left - 2, 1);
  }

  /** @param {number} x on the canvas */
  timeAt(x) {
    return this.range[0] + (x - this.left) * this.msPerPixel;
  }

  /**
   * @param {number} x on the canvas
   * @param {number} y
   */
  attemptAt(x, y) {
    const inside = x >= this.left && y >= AXIS_HEIGHT;
    const lane = inside && this.layout.laneAt(y - AXIS_HEIGHT + this.element.scrollTop);
    const near = lane && this.layout.nearest(lane, this.timeAt(x));
    return near && near.distance <= REACH_PIXELS * this.msPerPixel ? near.attempt : undefined;
  }

  /**
   * @param {number} from
   * @param {number} span kept within the job
   */
  view(from, span) {
    const {layout} = this;
    span = Math.max(span, LEAST_SPAN_MS);
    from = Math.max(Math.min(from, layout.to - span), layout.from);
    this.zoomed = span < layout.to - layout.from ? [from, from + span] : undefined;
    this.redraw();
  }

  /**
   * @param {number} factor above 1 to zoom in
   * @param {number} [around] the time that stays in place
   */
  zoom(factor, around) {
    const [from, to] = this.range;
    const chosen = this.selected && this.middleOf(this.selected);
    around ??= chosen && chosen >= from && chosen <= to ? chosen : (from + to) / 2;
    const span = Math.max((to - from) / factor, LEAST_SPAN_MS);
    this.view(around - (around - from) * span / (to - from), span);
  }

  /** @param {number} pixels */
  pan(pixels) {
    const [from, to] = this.range;
    if (this.zoomed) this.view(from + pixels * this.msPerPixel, to - from);
  }

  showAll() {
    this.view(0, Infinity);
  }

  /** @param {Attempt} attempt */
  middleOf(attempt) {
    return (attempt.start_ms + this.layout.attempts.endOf(attempt)) / 2;
  }

  /** @param {Attempt|undefined} attempt which is brought into view */
  select(attempt) {
    this.selected = attempt;
    this.redraw();
    const lane = attempt && this.layout.laneOf(attempt);
    if (!lane) return;
    const [from, to] = this.range;
    if (attempt.start_ms > to || this.layout.attempts.endOf(attempt) < from)
      this.view(this.middleOf(attempt) - (to - from) / 2, to - from);
    const least = lane.top + this.layout.laneHeight + AXIS_HEIGHT - this.height;
    this.element.scrollTop = Math.min(Math.max(this.element.scrollTop, least), lane.top);
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      const {layout, height, left, msPerPixel, origin, selected, brush} = this;
      const [width, scroll, from] =
          [this.canvas.clientWidth, this.element.scrollTop, this.range[0]];
      if (width)
        paintTimeline(
            this.canvas,
            {layout, width, height, left, scroll, from, msPerPixel, origin, selected, brush});
    });
  }
}
