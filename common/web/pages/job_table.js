// Jobs, a row each.

import {el} from './dom.js';
import {duration, moment, percent} from './format.js';
import {badge, meter, table} from './parts.js';

/** @param {Job} job */
function nameAndReason(job) {
  const reason = job.cause?.replace(/^attempt_\w+ failed on worker \S+ /, '') ??
      (job.waiting_for && `Waiting for ${job.waiting_for}`);
  return [
    el('a', {href: `#/jobs/${job.id}`, class: 'clipped'}, job.name || job.id),
    el('small', {class: 'id optional'}, job.id),
    el('small', {class: 'narrow-only'}, moment(job.submitted_ms)),
    reason && el('small', {class: `clipped ${job.state === 'FAILED' ? 'bad' : ''}`}, reason),
  ];
}

/** @param {Job} job */
function progressSoFar(job) {
  const share = job.progress ?? 0;
  return job.state === 'RUNNING' && el('span', {class: 'figure'}, meter(share), percent(share));
}

/**
 * @param {Job[]} jobs
 * @param {number} now
 */
export function jobTable(jobs, now) {
  return table(jobs, [
    ['Job', 'wide', nameAndReason],
    ['State', '', job => [badge(job.state), progressSoFar(job)]],
    ['User', 'optional', job => el('span', {class: 'clipped short'}, job.user)],
    ['Submitted', 'optional', job => moment(job.submitted_ms)],
    ['Time', 'number', job => duration((job.ended_ms ?? now) - job.submitted_ms)],
  ]);
}
