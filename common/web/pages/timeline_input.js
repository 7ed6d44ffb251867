// What the mouse, a finger and the keys do to the timeline.

import {attemptLabel} from './attempts.js';
import {el, show} from './dom.js';
import {capitalized, duration} from './format.js';

/** @typedef {import('./timeline.js').Timeline} Timeline */
/** @typedef {(attempt: Attempt|undefined) => void} Choose */

const LEAST_DRAG_PIXELS = 5;
export const ZOOM_STEP = 2;

/**
 * @param {Timeline} timeline
 * @param {HTMLElement} tip
 * @param {PointerEvent} event
 */
function showTip(timeline, tip, event) {
  const attempt = timeline.attemptAt(event.offsetX, event.offsetY);
  timeline.canvas.style.cursor = attempt ? 'pointer' : '';
  tip.hidden = !attempt;
  if (!attempt) return;
  const time = duration(timeline.layout.attempts.timeOf(attempt));
  const lines = [
    `${capitalized(attempt.state)}, ${time}, on ${attempt.worker}`,
    attempt.cause ?? attempt.status ?? attempt.input
  ];
  show(tip, el('b', {}, attemptLabel(attempt)),
       lines.map(line => line && el('span', {class: 'clipped'}, line)));
  const furthest = document.body.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(Math.min(event.clientX + 12, furthest), 0)}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

/**
 * Dragging a mouse zooms in on that time. Dragging a finger, or with Shift, moves the view.
 * @param {Timeline} timeline
 * @param {Choose} choose
 * @return {HTMLElement} the tooltip
 */
export function followPointer(timeline, choose) {
  const {canvas} = timeline;
  const tip = el('div', {class: 'tip', role: 'tooltip', hidden: true});
  /** @type {{from: number, last: number, pans: boolean, moved: boolean}|undefined} */
  let drag;

  function letGo() {
    drag = timeline.brush = undefined;
    tip.hidden = true;
    timeline.redraw();
  }

  canvas.onpointerdown = event => {
    if (event.button) return;
    const pans = event.shiftKey || event.pointerType === 'touch';
    drag = {from: event.offsetX, last: event.offsetX, pans, moved: false};
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    if (!drag) return showTip(timeline, tip, event);
    drag.moved ||= Math.abs(event.offsetX - drag.from) >= LEAST_DRAG_PIXELS;
    if (!drag.moved) return;
    tip.hidden = true;
    if (drag.pans)
      timeline.pan(drag.last - event.offsetX);
    else
      timeline.brush = [Math.min(drag.from, event.offsetX), Math.max(drag.from, event.offsetX)];
    drag.last = event.offsetX;
    timeline.redraw();
  };
  canvas.onpointerup = event => {
    const times = timeline.brush?.map(x => timeline.timeAt(x));
    if (times) timeline.view(times[0], times[1] - times[0]);
    if (drag && !drag.moved) choose(timeline.attemptAt(event.offsetX, event.offsetY));
    letGo();
  };
  canvas.onpointercancel = canvas.onpointerleave = letGo;
  canvas.ondblclick = () => timeline.showAll();
  canvas.addEventListener('wheel', event => {
    if (event.ctrlKey || event.metaKey)  // which a pinch on a touchpad also is
      timeline.zoom(2 ** -Math.max(Math.min(event.deltaY / 50, 1), -1),
                    timeline.timeAt(event.offsetX));
    else if (timeline.zoomed && (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)))
      timeline.pan(event.deltaX || event.deltaY);
    else
      return;
    event.preventDefault();
  }, {passive: false});
  return tip;
}

/**
 * The attempt that is so many along the selected one's lane, and so many lanes down.
 * @param {Timeline} timeline
 * @param {number} along
 * @param {number} down
 */
function neighbour(timeline, along, down) {
  const {layout, selected} = timeline;
  const lane = selected && layout.laneOf(selected);
  if (!lane) return layout.lanes[0] && layout.nearest(layout.lanes[0], timeline.range[0]).attempt;
  const other = layout.lanes[layout.lanes.indexOf(lane) + down] ?? lane;
  if (other !== lane) return layout.nearest(other, timeline.middleOf(selected)).attempt;
  return lane.attempts[Math.max(
      Math.min(lane.attempts.indexOf(selected) + along, lane.attempts.length - 1), 0)];
}

/** @param {Timeline} timeline */
export function nextFailed({layout, selected}) {
  const failed = layout.attempts.all.filter(attempt => attempt.state === 'FAILED');
  return failed[(failed.findIndex(attempt => attempt === selected) + 1) % failed.length] ??
      selected;
}

/**
 * @param {Timeline} timeline
 * @param {Choose} choose
 */
export function followKeys(timeline, choose) {
  /** @type {Map<string, () => void>} */
  const actions = new Map([
    ['arrowleft', () => choose(neighbour(timeline, -1, 0))],
    ['arrowright', () => choose(neighbour(timeline, 1, 0))],
    ['arrowup', () => choose(neighbour(timeline, 0, -1))],
    ['arrowdown', () => choose(neighbour(timeline, 0, 1))],
    ['home', () => choose(neighbour(timeline, -Infinity, 0))],
    ['end', () => choose(neighbour(timeline, Infinity, 0))],
    ['f', () => choose(nextFailed(timeline))],
    ['escape', () => choose(undefined)],
    ['+', () => timeline.zoom(ZOOM_STEP)],
    ['=', () => timeline.zoom(ZOOM_STEP)],
    ['-', () => timeline.zoom(1 / ZOOM_STEP)],
    ['0', () => timeline.showAll()],
  ]);
  timeline.canvas.onkeydown = event => {
    const action = actions.get(event.key.toLowerCase());
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}
