// The top of a job's page: what it is, how far it has come, and why it failed or was slow.

import {el} from './dom.js';
import {bytes, count, counted, duration, moment, percent} from './format.js';
import {badge, button, facts, hint, meter, tile} from './parts.js';

const TAIL_LINES = 8;

/** @param {Job} job */
export function jobHeading(job) {
  return el('header', {class: 'job'},
            el('h1', {}, el('span', {class: 'name'}, job.name || job.id), badge(job.state)), facts({
              'Job': job.id,
              'User': job.user,
              'Queue': job.queue,
              'Submitted': moment(job.submitted_ms),
              'Output': job.output
            }));
}

/**
 * @param {string} name
 * @param {PhaseReport|undefined} phase
 */
function phaseProgress(name, phase) {
  if (!phase?.tasks) return null;
  return el(
      'div', {class: 'progress'}, el('b', {}, name), meter(phase.progress, name.toLowerCase()),
      el('span', {},
         `${percent(phase.progress)} · ${count(phase.done)} of ${counted(phase.tasks, 'task')}`));
}

/** @param {Job} job */
function paceAndTimeLeft({bytes_per_second: pace = 0, input_bytes: input = 0, progress = 0}) {
  const left = duration(Math.ceil(input * (1 - progress) / pace) * 1000).replace('.0 ', ' ');
  return pace > 0 && progress < 1 && `${bytes(pace)}/s, about ${left} left`;
}

/**
 * @param {Job} job
 * @param {Child} straggler a note of one, which makes the pace so far a poor guide
 */
export function jobProgress(job, straggler) {
  if (job.ended_ms !== null) return null;
  const remarks = [
    (job.step > 1 || job.round > 1) && `Step ${job.step}, round ${job.round}`,
    !straggler && paceAndTimeLeft(job),
    !job.maps && !job.waiting_for && 'Starting',
  ].filter(Boolean);
  const kind = job.waiting_for || straggler ? 'card warning' : 'card';
  return el('section', {class: kind, 'aria-label': 'Progress'},
            job.waiting_for && el('h2', {}, `Waiting for ${job.waiting_for}`),
            phaseProgress('Map', job.maps), phaseProgress('Reduce', job.reduces), straggler,
            remarks.length > 0 && hint(remarks.join(' · ')));
}

/**
 * @param {Failure} failure
 * @param {(attempt: string) => void} openAttempt
 * @param {boolean} withTail
 */
function failureEntry(failure, openAttempt, withTail) {
  const tail = withTail && failure.log_tail.trimEnd().split('\n').slice(-TAIL_LINES).join('\n');
  const others =
      failure.count > 1 ? `, the first of ${count(failure.count)} that failed this way` : '';
  return el(
      'div', {class: 'entry'}, el('p', {class: 'cause'}, failure.cause),
      facts(
          {'Attempt': failure.attempt + others, 'Worker': failure.worker, 'Input': failure.input}),
      tail && el('pre', {tabindex: '0'}, tail),
      button('Show its log', () => openAttempt(failure.attempt)));
}

/**
 * @param {string} kind
 * @param {string} title
 * @param {Child[]} children
 */
function verdict(kind, title, ...children) {
  return el('section', {class: `card ${kind}`, 'aria-label': title}, el('h2', {}, title), children);
}

/**
 * The failure that ended the job stands open. The others are folded away.
 * @param {Job} job
 * @param {(attempt: string) => void} openAttempt
 */
export function jobFailures(job, openAttempt) {
  const {cause, failures = [], left_out: leftOut = []} = job;
  const killed = job.state.startsWith('KILL');
  const fatal = killed ? undefined : failures.filter(each => cause?.endsWith(each.cause)).at(-1);
  const others = failures.filter(each => each !== fatal);
  /** @type {(summary: string, list: Failure[]) => Child} */
  const folded = (summary, list) => list.length > 0 &&
      el('details', {class: 'card warning'}, el('summary', {}, summary),
         list.slice(0, 100).map(each => failureEntry(each, openAttempt, false)));
  const lost = others.reduce((sum, each) => sum + each.count, 0);
  return [
    cause &&
        verdict(killed ? 'stopped' : 'failure', killed ? 'Why it was killed' : 'Why it failed',
                fatal ? failureEntry(fatal, openAttempt, true) : el('p', {class: 'cause'}, cause)),
    folded(`The output leaves out ${counted(leftOut.length, 'failed task')}`, leftOut),
    folded(`${counted(lost, fatal ? 'other attempt' : 'attempt')} failed: ${others[0]?.cause}`,
           others),
  ];
}

/** @param {Job} job */
export function jobFindings({findings = []}) {
  const entries = [...findings].sort((a, b) => b.cost_ms - a.cost_ms).map(finding => {
    const problem = finding.problem.replace(/^./, first => first.toUpperCase());
    const title = `${problem}, which cost about ${duration(finding.cost_ms)}`;
    return el('div', {class: 'entry'}, el('p', {class: 'cause'}, title),
              facts({'Evidence': finding.evidence, 'Try': finding.advice}));
  });
  return entries.length > 0 && verdict('warning', 'What slowed it', entries);
}

/**
 * @param {Job} job
 * @param {Attempt[]} attempts
 * @param {number} now
 */
export function jobTiles(job, attempts, now) {
  /** @type {(group: string, name: string) => number} */
  const counter = (group, name) => Number(job.counters?.[group]?.[name] ?? 0);
  const framework = (/** @type {string} */ name) => counter('Map-Reduce Framework', name);
  const inState = (/** @type {string} */ state) =>
      attempts.filter(each => each.state === state).length;
  const [failed, killed] = [inState('FAILED'), inState('KILLED')];
  const lost = [
    failed && `${count(failed)} failed`, killed && `${count(killed)} killed`
  ].filter(Boolean).join(', ');
  const written = framework(job.reduces?.tasks ? 'Reduce output records' : 'Map output records');
  return el(
      'div', {class: 'tiles'},
      tile('Time', duration((job.ended_ms ?? now) - job.submitted_ms),
           attempts[0] && `first task after ${duration(attempts[0].start_ms - job.submitted_ms)}`),
      tile('Attempts', count(attempts.length),
           el('span', {class: failed > 0 && 'bad'}, lost || 'none failed')),
      tile('Read', bytes(counter('File Input Format Counters ', 'Bytes Read')),
           counted(framework('Map input records'), 'record')),
      tile('Shuffled', bytes(framework('Reduce shuffle bytes')),
           counted(framework('Reduce input records'), 'record')),
      tile('Written', bytes(counter('File Output Format Counters ', 'Bytes Written')),
           counted(written, 'record')));
}
