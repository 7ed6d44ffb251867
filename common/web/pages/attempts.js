// A job's attempts, and what can be worked out from them.

import {rowsAsObjects} from './json.js';

export class Attempts {
  /** @type {Attempt[]} */
  ended = [];
  /**
   * The running ones too, by when they started.
   * @type {Attempt[]}
   */
  all = [];
  /** The master's time when they were read. */
  now = 0;
  /** @type {Map<string, number>} */
  medians = new Map();

  /**
   * `all` changes only at the last piece of a batch.
   * @param {TimelinePiece} piece
   */
  add(piece) {
    for (const attempt of rowsAsObjects(piece.columns, piece.ended)) this.ended.push(attempt);
    if (piece.more) return;
    this.now = piece.now_ms;
    this.medians.clear();
    this.ended.sort(byStart);  // which makes the next sorts quick
    this.all = this.ended.concat(rowsAsObjects(piece.columns, piece.running)).sort(byStart);
  }

  /** @param {string} id */
  find(id) {
    return this.all.find(attempt => attempt.id === id);
  }

  /** @param {Attempt} attempt */
  endOf(attempt) {
    return Math.max(attempt.end_ms ?? this.now, attempt.start_ms);
  }

  /** @param {Attempt} attempt */
  timeOf(attempt) {
    return this.endOf(attempt) - attempt.start_ms;
  }

  /**
   * The median time of the attempts of the same stage that succeeded; 0 if none has.
   * @param {Attempt} attempt
   */
  usualTime(attempt) {
    const {kind, step, round} = attempt;
    const isPeer = (/** @type {Attempt} */ each) => each.kind === kind && each.step === step &&
        each.round === round && each.state === 'SUCCEEDED';
    const usual = this.medians.get(stageOf(attempt)) ??
        median(this.ended.filter(isPeer).map(each => this.timeOf(each)));
    this.medians.set(stageOf(attempt), usual);
    return usual;
  }
}

/**
 * @param {Attempt} a
 * @param {Attempt} b
 */
function byStart(a, b) {
  return a.start_ms - b.start_ms;
}

/**
 * Attempts that do the same kind of work have the same one.
 * @param {Attempt} attempt
 */
export function stageOf(attempt) {
  return `${attempt.kind} ${attempt.step} ${attempt.round}`;
}

/**
 * Such as "map 3", or "reduce 0, try 2".
 * @param {Attempt} attempt
 */
export function attemptLabel(attempt) {
  const tries = Number(attempt.id.slice(attempt.id.lastIndexOf('_') + 1)) % 1000 + 1;
  const step =
      attempt.step > 1 || attempt.round > 1 ? `step ${attempt.step}.${attempt.round} ` : '';
  return `${step}${attempt.kind} ${attempt.task}${tries > 1 ? `, try ${tries}` : ''}`;
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 */
export function grouped(items, keyOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

/**
 * The lower one of an even number, so that one of two can stand out. 0 for none.
 * @param {number[]} values
 */
export function median(values) {
  return Float64Array.from(values).sort()[(values.length - 1) >> 1] ?? 0;
}

/**
 * The `most` items with the largest sizes, largest first.
 * @template Item
 * @param {Item[]} items
 * @param {number} most
 * @param {(item: Item) => number} sizeOf
 */
export function largest(items, most, sizeOf) {
  /** @type {Item[]} */
  const kept = [];
  for (const item of items) {
    const size = sizeOf(item);
    let place = kept.length;
    while (place && size > sizeOf(kept[place - 1])) place--;
    if (place < most) kept.splice(place, 0, item);
    if (kept.length > most) kept.pop();
  }
  return kept;
}
