// Chooses the page from the address's fragment.

import {getText, keepCurrent, Refusal, setNotice} from './api.js';
import {clusterPage} from './cluster_page.js';
import {el} from './dom.js';
import {jobPage} from './job_page.js';
import {jobsPage} from './jobs_page.js';
import {keepPass} from './pass.js';

/**
 * @param {string} title
 * @param {Child[]} paragraphs
 */
function message(title, ...paragraphs) {
  document.title = `${title} · weft`;
  return el('section', {class: 'card message'}, el('h1', {}, title),
            paragraphs.map(each => el('p', {}, each)));
}

/** @param {Refusal} refusal */
function explainRefusal(refusal) {
  const jobs = el('a', {href: '#/jobs'}, 'See all jobs');
  if (refusal.status === 401) {
    return message('You are signed out', `Not signed in: ${refusal.message}.`,
                   ['For a new link, run ', el('code', {}, 'weft ui'), ' where you run jobs.']);
  }
  if (refusal.status === 404) {
    return message('No such job', 'It may be too old to be kept, or belong to another user.', jobs);
  }
  return message('The master refused', refusal.message, jobs);
}

/**
 * Takes a link's pass out of the address. One that the master refuses does not replace a good one.
 * @param {string} pass
 * @param {string} rest the page that the link leads to
 * @return {Page}
 */
function signInPage(pass, rest) {
  history.replaceState(null, '', `#${rest || '/'}`);
  return (_, signal) => keepCurrent(signal, async () => {
           await getText('cluster', pass);
           keepPass(pass);
           route();
           return false;
         });
}

/** @return {[Page, string]} the page, and the id of its link at the top */
function choosePage() {
  const [, pass, rest] = location.hash.match(/^#(link[.][^/]*)(.*)$/) ?? [];
  if (pass) return [signInPage(pass, rest), ''];
  const [, jobs, job, query] = location.hash.match(/^#\/(jobs)(?:\/(\w+))?\/?(?:\?(.*))?$/) ?? [];
  if (job) return [jobPage(job), ''];
  return jobs ? [jobsPage(new URLSearchParams(query)), 'to-jobs'] : [clusterPage, 'to-cluster'];
}

let visit = new AbortController();

async function route() {
  visit.abort();
  const {signal} = visit = new AbortController();
  const [page, linkId] = choosePage();
  for (const link of document.querySelectorAll('nav a'))
    link.setAttribute('aria-current', link.id && link.id === linkId ? 'page' : 'false');
  const main = el('main', {tabindex: '-1'});  // a new one, which a page that was left cannot touch
  document.querySelector('main')?.replaceWith(main);
  main.focus({preventScroll: true});
  scrollTo(0, 0);
  setNotice('');
  try {
    await page(main, signal);
  } catch (error) {
    if (error instanceof DOMException && error.name === 'SecurityError')
      return main.append(message('Storage is turned off', 'To sign in, let this site keep data.'));
    if (!(error instanceof Refusal)) throw error;
    if (signal.aborted) return;
    setNotice('');
    main.replaceChildren(explainRefusal(error));
  }
}

addEventListener('hashchange', route);
route();
