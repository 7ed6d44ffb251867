// A job's page, fed by the master.

import {get, getText, keepCurrent, Refusal} from './api.js';
import {JobView} from './job_view.js';

const LOG_TAIL_BYTES = 256 * 1024;

/**
 * @param {string} job
 * @param {string} attempt
 * @return {Promise<LogTail>}
 */
async function readLog(job, attempt) {
  const {body, headers} = await getText(`jobs/${job}/logs/${attempt}?offset=-${LOG_TAIL_BYTES}`);
  return {text: body, whole: Number(headers.get('Weft-Log-Bytes')) <= LOG_TAIL_BYTES};
}

/**
 * Null if the master could not keep them, as when its disk was full.
 * @param {string} job
 */
function readSettings(job) {
  return get(`jobs/${job}/settings`).catch(error => {
    if (error instanceof Refusal && error.status === 404) return null;
    throw error;
  });
}

/**
 * @param {string} id
 * @return {Page}
 */
export function jobPage(id) {
  return (main, signal) => {
    const view = new JobView(attempt => readLog(id, attempt), signal);
    /** @type {JobSettings|null|undefined} */
    let settings;
    let cursor = 0;
    return keepCurrent(signal, async () => {
      const job = await get(`jobs/${id}`);
      const [{task_ms}, given] = await Promise.all(
          [get(`jobs/${id}/findings`), settings === undefined ? readSettings(id) : settings]);
      if (signal.aborted) return false;
      view.showJob(job, task_ms, settings = given, job.now_ms);
      if (!main.firstChild) main.append(view.element);
      for (let more = true; more && !signal.aborted;) {
        /** @type {TimelinePiece} */
        const piece = await get(`jobs/${id}/timeline?cursor=${cursor}`);
        view.addTimeline(piece);
        ({cursor, more} = piece);
      }
      return job.ended_ms === null;  // it was read first, so the timeline is whole by then
    });
  };
}
