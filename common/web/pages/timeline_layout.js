// Where each attempt goes on the timeline: a band for each worker, with a lane for each of the
// attempts that ran there at once.

import {grouped} from './attempts.js';

/** @typedef {import('./attempts.js').Attempts} Attempts */
/** @typedef {{top: number, attempts: Attempt[]}} Lane attempts by time, not overlapping */
/** @typedef {{label: string, top: number, height: number}} Band */

const WISHED_HEIGHT = 400;
const LEAST_LANE = 3;
const MOST_LANE = 26;
const LEAST_BAND = 16;  // for the worker's name
const BAND_MARGIN = 4;

/**
 * @param {Attempt[]} byStart
 * @param {Attempts} attempts
 */
function pack(byStart, attempts) {
  /** @type {Attempt[][]} */
  const lanes = [];
  /** @type {number[]} */
  const freeAt = [];
  for (const attempt of byStart) {
    let lane = 0;
    while (freeAt[lane] > attempt.start_ms) lane++;
    (lanes[lane] ??= []).push(attempt);
    freeAt[lane] = attempts.endOf(attempt);
  }
  return lanes;
}

/**
 * Without ports and domains, if that still tells the workers apart.
 * @param {string[]} names
 */
function shortened(names) {
  const hosts = names.map(name => name.replace(/:\d+$/, '').replace(/^([a-z][\w-]*)\..*/i, '$1'));
  return new Set(hosts).size === names.length ? hosts : names;
}

export class Layout {
  /** @type {Band[]} */
  bands = [];
  /** @type {Lane[]} */
  lanes = [];
  height = 0;

  /** @param {Attempts} attempts */
  constructor(attempts) {
    this.attempts = attempts;
    this.from = attempts.all[0]?.start_ms ?? 0;
    this.to =
        attempts.all.reduce((end, each) => Math.max(end, attempts.endOf(each)), this.from + 1);
    const workers = Array.from(grouped(attempts.all, attempt => attempt.worker),
                               ([worker, own]) => ({worker, lanes: pack(own, attempts)}));
    workers.sort((a, b) => a.worker.localeCompare(b.worker, 'en', {numeric: true}));
    const laneCount = workers.reduce((sum, {lanes}) => sum + lanes.length, 0);
    this.laneHeight =
        Math.min(Math.max(Math.floor(WISHED_HEIGHT / laneCount), LEAST_LANE), MOST_LANE);
    const labels = shortened(workers.map(({worker}) => worker));
    for (const [index, {lanes}] of workers.entries()) {
      const height = Math.max(lanes.length * this.laneHeight, LEAST_BAND) + 2 * BAND_MARGIN;
      const first = this.height + (height - lanes.length * this.laneHeight >> 1);
      this.bands.push({label: labels[index], top: this.height, height});
      lanes.forEach((own, i) => this.lanes.push({top: first + i * this.laneHeight, attempts: own}));
      this.height += height;
    }
  }

  /**
   * The index of the lane's first attempt that ends at `time` or later; its length if none does.
   * @param {Lane} lane
   * @param {number} time
   */
  firstFrom(lane, time) {
    let low = 0;
    for (let high = lane.attempts.length; low < high;) {
      const middle = (low + high) >> 1;
      if (this.attempts.endOf(lane.attempts[middle]) < time)
        low = middle + 1;
      else
        high = middle;
    }
    return low;
  }

  /**
   * The lane's attempt that is nearest to `time`, and how far from it.
   * @param {Lane} lane
   * @param {number} time
   */
  nearest(lane, time) {
    const at = this.firstFrom(lane, time);
    const near = lane.attempts.slice(Math.max(at - 1, 0), at + 1).map(attempt => {
      return {
        attempt,
        distance: Math.max(attempt.start_ms - time, time - this.attempts.endOf(attempt), 0)
      };
    });
    return near.reduce((best, each) => each.distance < best.distance ? each : best);
  }

  /** @param {number} y */
  laneAt(y) {
    return this.lanes.find(lane => y >= lane.top && y < lane.top + this.laneHeight);
  }

  /** @param {Attempt} attempt */
  laneOf(attempt) {
    return this.lanes.find(
        lane => lane.attempts.includes(attempt, this.firstFrom(lane, attempt.start_ms)));
  }
}
