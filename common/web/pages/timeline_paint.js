// Drawing the timeline. The work grows with the canvas's pixels more than with the attempts: of
// those that share a pixel only one is drawn, though a failed one always is.

import {attemptLabel} from './attempts.js';

/** @typedef {import('./timeline_layout.js').Layout} Layout */
/** @typedef {import('./timeline_layout.js').Lane} Lane */

/**
 * @typedef {object} Scene
 * @property {Layout} layout
 * @property {number} width of the canvas, in CSS pixels
 * @property {number} height
 * @property {number} left where the workers' names end
 * @property {number} scroll how much of the layout is above the canvas
 * @property {number} from the time at `left`
 * @property {number} msPerPixel
 * @property {number} origin the time that the axis calls 0
 * @property {Attempt|undefined} selected
 * @property {[number, number]|undefined} brush the pixels that are being dragged over
 */

export const AXIS_HEIGHT = 24;
const LEAST_TICK_PIXELS = 64;
const LEAST_FAILED_PIXELS = 4;
const LEAST_DETAILED_PIXELS = 10;  // a shorter bar has one colour, and no gap after it
const TICK_STEPS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat([
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200
].map(s => 1000 * s));
const DAY_MS = 86400 * 1000;

/**
 * @param {number} ms
 * @param {number} step
 */
function tickLabel(ms, step) {
  const digits = step < 10 ? 3 : step < 100 ? 2 : step < 1000 ? 1 : 0;
  if (ms < 60000) return `${(ms / 1000).toFixed(digits)} s`;
  const clock = new Date(ms % 3600000).toISOString().slice(14, digits ? 20 + digits : 19);
  return ms < 3600000 ? clock.replace(/^0/, '') : `${Math.floor(ms / 3600000)}:${clock}`;
}

class Painter {
  /** @type {Map<string, string>} */
  colors = new Map();

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   */
  constructor(pen, scene) {
    this.pen = pen;
    this.scene = scene;
    this.style = getComputedStyle(pen.canvas);
  }

  /** @param {string} name of a colour in the style sheet */
  color(name) {
    const color = this.colors.get(name) ?? this.style.getPropertyValue(`--${name}`);
    this.colors.set(name, color);
    return color;
  }

  /** @type {(color: string, left: number, top: number, right: number, height: number) => void} */
  box = (color, left, top, right, height) => {
    this.pen.fillStyle = this.color(color);
    this.pen.fillRect(left, top, right - left, height);
  };

  /** @param {number} time kept to the plot, so that zooming in makes no huge shapes */
  x(time) {
    const {left, from, msPerPixel, width} = this.scene;
    return Math.round(Math.min(Math.max(left + (time - from) / msPerPixel, left - 4), width + 4));
  }

  /** @param {number} top in the layout */
  y(top) {
    return AXIS_HEIGHT + top - this.scene.scroll;
  }

  /**
   * The name's end tells workers apart, so it is the start that is left out.
   * @param {string} name
   */
  fitted(name) {
    const characters = Array.from(name).slice(-60);
    const fits = () => this.pen.measureText(`…${characters.join('')}`).width <= this.scene.left - 8;
    while (characters.length > 1 && !fits()) characters.shift();
    return characters.join('') === name ? name : `…${characters.join('')}`;
  }

  bands() {
    this.scene.layout.bands.forEach((band, i) => {
      const top = this.y(band.top);
      if (top + band.height < 0 || top > this.scene.height) return;
      if (i % 2 === 0) this.box('stripe', 0, top, this.scene.width, band.height);
      const middle =
          (Math.max(top, AXIS_HEIGHT) + Math.min(top + band.height, this.scene.height)) / 2;
      this.pen.fillStyle = this.color('text');
      this.pen.fillText(this.fitted(band.label), 6, middle);
    });
  }

  axis() {
    const {left, width, height, from, msPerPixel, origin} = this.scene;
    const least = LEAST_TICK_PIXELS * msPerPixel;
    const step = TICK_STEPS_MS.find(each => each >= least) ?? Math.ceil(least / DAY_MS) * DAY_MS;
    this.pen.clearRect(0, 0, width, AXIS_HEIGHT);
    for (let ms = Math.max(Math.ceil((from - origin) / step), 0) * step;; ms += step) {
      const x = Math.round(left + (origin + ms - from) / msPerPixel);
      if (x >= width) break;
      const label = tickLabel(ms, step);
      this.box('rule', x, 4, x + 1, height);
      this.pen.fillStyle = this.color('faint');
      if (x + 4 + this.pen.measureText(label).width < width) this.pen.fillText(label, x + 4, 10);
    }
  }

  /**
   * A phase that runs beside another, as a spill does beside the map, takes the lower half.
   * @param {Attempt} attempt
   * @param {number[]} bar its left, top, right and height
   */
  phases(attempt, [left, top, right, height]) {
    const running = attempt.end_ms === null;
    const reportedUntil = Math.max(...attempt.phases.map(phase => phase[2]));
    this.box('other', left, top, right, height);
    let mainUntil = 0;
    for (const [name, from, to] of attempt.phases) {
      const beside = from < mainUntil && (name === 'spill' || name === 'merge');
      const start = this.x(attempt.start_ms + from);
      const end =
          running && to === reportedUntil ? right : Math.min(this.x(attempt.start_ms + to), right);
      const inset = beside ? height >> 1 : 0;
      if (start < right)
        this.box(name, start, top + inset, Math.max(end, start + 1), height - inset);
      if (!beside) mainUntil = to;
    }
  }

  /**
   * Names a bar that has room, and no spill under the name.
   * @param {Attempt} attempt
   * @param {number[]} bar its left, top, right and height
   */
  caption(attempt, [left, top, right, height]) {
    if (height < 14 || right - left < 40) return;
    const [x, text] = [Math.max(left, this.scene.left) + 5, attemptLabel(attempt)];
    const end = x + this.pen.measureText(text).width + 3;
    const isUnder = (/** @type {Attempt['phases'][0]} */[name, from, to]) => name === 'spill' &&
        this.x(attempt.start_ms + from) < end && this.x(attempt.start_ms + to) > x;
    if (end > right || attempt.phases.some(isUnder)) return;
    this.pen.fillStyle = attempt.kind === 'reduce' || attempt.state === 'KILLED' ? '#000' : '#fff';
    this.pen.fillText(text, x, top + height / 2 + 1);
  }

  /** @param {number[]} bar its left, top, right and height */
  hatch([left, top, right, height]) {
    const {pen} = this;
    pen.strokeStyle = this.color('card');
    pen.beginPath();
    for (let x = left + 2; x + height / 2 < right; x += 7) {
      pen.moveTo(x, top + height);
      pen.lineTo(x + height / 2, top);
    }
    pen.stroke();
  }

  /**
   * @param {Attempt} attempt
   * @param {Lane} lane
   */
  barOf(attempt, lane) {
    const {layout} = this.scene;
    const left = this.x(attempt.start_ms);
    const width = this.x(layout.attempts.endOf(attempt)) - left;
    const least = attempt.state === 'FAILED' ? LEAST_FAILED_PIXELS : 1;
    const gap = layout.laneHeight > 12 ? 2 : layout.laneHeight > 5 ? 1 : 0;
    return [
      left, this.y(lane.top),
      left + Math.max(width >= LEAST_DETAILED_PIXELS ? width - 1 : width, least),
      layout.laneHeight - gap
    ];
  }

  /** @param {Lane} lane */
  lane(lane) {
    const {layout, from, width, left, msPerPixel} = this.scene;
    const until = from + (width - left) * msPerPixel;
    const failed = [];
    let paintedTo = -Infinity;
    for (let i = layout.firstFrom(lane, from); lane.attempts[i]?.start_ms <= until; i++) {
      const attempt = lane.attempts[i];
      if (attempt.state !== 'FAILED' && this.x(layout.attempts.endOf(attempt)) < paintedTo)
        continue;
      const bar = this.barOf(attempt, lane);
      const [start, top, end, height] = bar;
      if (attempt.state === 'FAILED') {
        if (failed.at(-1)?.[2] !== end) failed.push(bar);
      } else if (attempt.state === 'KILLED') {
        this.box('killed', start, top, end, height);
      } else if (end - start + 1 >= LEAST_DETAILED_PIXELS &&
                 attempt.phases.some(([, begun, ended]) => ended > begun)) {
        this.phases(attempt, bar);
      } else {
        this.box(longestPhase(attempt), start, top, end, height);
      }
      if (attempt.state !== 'FAILED') this.caption(attempt, bar);
      paintedTo = Math.max(paintedTo, end);
    }
    for (const bar of failed) {
      this.box('failed', bar[0], bar[1], bar[2], bar[3]);
      this.hatch(bar);
    }
  }

  /** Marks them on the axis too, where those of workers that are scrolled away also show. */
  failures() {
    const {layout, left} = this.scene;
    const failed = layout.attempts.ended.filter(attempt => attempt.state === 'FAILED');
    for (const x of new Set(failed.map(attempt => this.x(layout.attempts.endOf(attempt))))) {
      if (x >= left) this.box('failed', x - LEAST_FAILED_PIXELS, AXIS_HEIGHT - 5, x, 4);
    }
  }

  marks() {
    const {layout, selected, brush, height} = this.scene;
    const lane = selected && layout.laneOf(selected);
    if (lane) {
      const [left, top, right, tall] = this.barOf(selected, lane);
      this.pen.strokeStyle = this.color('text');
      this.pen.lineWidth = 2;
      this.pen.strokeRect(left - 1, top - 1, right - left + 2, tall + 2);
    }
    if (brush) this.box('brush', brush[0], 0, brush[1], height);
  }
}

/** @param {Attempt} attempt */
function longestPhase(attempt) {
  let [longest, most] = [attempt.kind === 'reduce' ? 'reduce' : 'map', 0];
  for (const [name, from, to] of attempt.phases) {
    if (to - from > most) [longest, most] = [name, to - from];
  }
  return longest;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
export function paintTimeline(canvas, scene) {
  canvas.width = Math.round(scene.width * devicePixelRatio);
  canvas.height = Math.round(scene.height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const painter = new Painter(pen, scene);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${painter.style.fontFamily}`;
  pen.textBaseline = 'middle';
  painter.bands();
  painter.axis();
  painter.failures();
  pen.rect(scene.left, AXIS_HEIGHT, scene.width, scene.height);
  pen.clip();
  for (const lane of scene.layout.lanes) {
    if (painter.y(lane.top) > 0 - scene.layout.laneHeight && painter.y(lane.top) < scene.height)
      painter.lane(lane);
  }
  painter.marks();
}
