// The cluster: how full it is and has been, its latest jobs, its workers and its queues.

import {get, keepCurrent} from './api.js';
import {el, show} from './dom.js';
import {capitalized, count, duration, moment} from './format.js';
import {jobTable} from './job_table.js';
import {rowsAsObjects} from './json.js';
import {card, hint, meter, table, tile} from './parts.js';
import {usageChart} from './usage_chart.js';

/** @typedef {import('./usage_chart.js').Sample} Sample */

const JOBS_SHOWN = 8;
const USAGE_SHOWN_MS = 3600 * 1000;

/** @param {number} mb */
function memory(mb) {
  return mb < 1024 ? `${count(mb)} MB` : `${(mb / 1024).toFixed(1)} GB`;
}

/** @param {{version: string, started_ms: number, now_ms: number, viewer: Viewer}} cluster */
function aboutMaster({version, started_ms: started, now_ms: now, viewer}) {
  const who = viewer.role === 'user' ? viewer.name : viewer.role;
  const until = viewer.expires_ms ? ` until ${moment(viewer.expires_ms)}` : '';
  return hint(`weft ${version}, up for ${duration(now - started)}. Signed in as ${who}${until}.`);
}

/** @param {Totals} totals */
function totalTiles(totals) {
  return el(
      'div', {class: 'tiles'},
      tile('Workers', count(totals.workers), totals.workers ? '' : 'No job can run'),
      tile('Slots in use', `${count(totals.used_slots)} of ${count(totals.slots)}`,
           meter(totals.used_slots / totals.slots)),
      tile(`Memory in use, of ${memory(totals.memory_mb)}`, memory(totals.used_memory_mb),
           meter(totals.used_memory_mb / totals.memory_mb)),
      tile('Running jobs', count(totals.running_jobs), `${count(totals.queued_jobs)} queued`));
}

/**
 * @param {Sample[]} samples
 * @param {number} periodMs
 */
function usageCharts(samples, periodMs) {
  /** @type {import('./usage_chart.js').Series[]} */
  const series = [
    {title: 'Slots in use', area: s => s.used_slots, line: s => s.slots, label: count},
    {title: 'Memory in use', area: s => s.used_memory_mb, line: s => s.memory_mb, label: memory},
    {
      title: 'Running jobs (dashed: with queued)',
      area: s => s.running_jobs,
      line: s => s.running_jobs + s.queued_jobs,
      label: count
    },
  ];
  return el('div', {class: 'charts'}, series.map(each => usageChart(samples, periodMs, each)));
}

/** @param {WorkerStatus[]} workers */
function workerTable(workers) {
  if (!workers.length)
    return hint('No worker has joined. Start one with ', el('code', {}, 'weft worker'), '.');
  /** @type {(used: number, all: number, text: string) => Child} */
  const use = (used, all, text) => el('span', {class: 'figure'}, meter(used / all), text);
  return table(workers, [
    [
      'Worker', 'wide',
      w => [el('span', {class: 'clipped'}, w.name),
            w.state !== 'ACTIVE' && el('small', {}, capitalized(w.state))]
    ],
    ['Slots', '', w => use(w.used_slots, w.slots, `${w.used_slots} of ${w.slots}`)],
    [
      'Memory', 'optional',
      w => use(w.used_memory_mb, w.memory_mb,
               `${memory(w.used_memory_mb)} of ${memory(w.memory_mb)}`)
    ],
    ['AppMasters', 'number optional', w => count(w.app_masters)],
  ]);
}

/** @param {QueueStatus[]} queues */
function queueTable(queues) {
  return table(queues, [
    ['Queue', 'wide', queue => el('span', {class: 'clipped'}, queue.name)],
    ['Weight', 'number optional', queue => String(queue.weight)],
    ['Running', 'number', queue => count(queue.running_jobs)],
    ['Waiting', 'number', queue => count(queue.waiting_jobs)],
    ['Slots', 'number', queue => count(queue.used_cores)],
    ['Wanted', 'number', queue => count(queue.demand_cores)],
  ]);
}

async function allWorkers() {
  /** @type {WorkerStatus[]} */
  const workers = [];
  for (let offset = 0; offset !== null;) {
    const page = await get(`nodes?limit=1000&offset=${offset}`);
    workers.push(...page.nodes);
    offset = page.next_offset;
  }
  return workers.sort((a, b) => a.name.localeCompare(b.name, 'en', {numeric: true}));
}

/** @type {Page} */
export function clusterPage(main, signal) {
  document.title = 'Cluster · weft';
  /** @type {Sample[]} */
  let samples = [];
  return keepCurrent(signal, async () => {
    const cluster = await get('cluster');
    const [usage, {jobs, total}, workers, {queues}] = await Promise.all([
      get(`usage?since_ms=${samples.at(-1)?.time_ms ?? 0}`),
      get(`jobs?limit=${JOBS_SHOWN}`),
      allWorkers(),
      get('queues'),
    ]);
    samples = samples.concat(rowsAsObjects(usage.columns, usage.samples))
                  .filter(sample => sample.time_ms > cluster.now_ms - USAGE_SHOWN_MS);
    show(main, el('h1', {}, 'Cluster'), aboutMaster(cluster), totalTiles(cluster.totals),
         card('Use over time', usageCharts(samples, usage.period_ms)),
         card('Latest jobs',
              jobs.length ? jobTable(jobs, cluster.now_ms) : hint('No job has been submitted yet.'),
              total > jobs.length && hint(el('a', {href: '#/jobs'}, `All ${count(total)} jobs`))),
         el('div', {class: 'pair'}, card('Workers', workerTable(workers)),
            card('Queues', queueTable(queues))));
    return true;
  });
}
