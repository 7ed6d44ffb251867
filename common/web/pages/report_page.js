// A job's page, fed by the data in the same file: what --report writes.

import {JobView} from './job_view.js';
import {parseJson} from './json.js';

function showReport() {
  /** @type {Report} */
  const {summary, timeline, logs} = parseJson(document.getElementById('report')?.textContent ?? '');
  const readLog = async (/** @type {string} */ id) => logs[id] ?? {text: '', whole: !(id in logs)};
  const view = new JobView(readLog, new AbortController().signal);
  view.showJob(summary.job, summary.explanation.task_ms, summary.settings, timeline[0].now_ms);
  document.querySelector('main')?.replaceChildren(view.element);
  for (const piece of timeline) view.addTimeline(piece);
}

showReport();
