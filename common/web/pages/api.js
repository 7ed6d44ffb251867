// Asking the master, again and again.

import {parseJson} from './json.js';
import {headersWith, keptPass} from './pass.js';

const PATIENCE_MS = 15000;
const REFRESH_MS = 1000;

/** The master answered, and asking again would not help. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** No answer came, or one that may pass. */
class Outage extends Error {}

/**
 * @param {string} path under /api/v1/
 * @param {string|null} pass
 * @return {Promise<{body: string, headers: Headers}>}
 */
export async function getText(path, pass = keptPass()) {
  if (!pass) throw new Refusal(401, 'no link has been opened in this browser');
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), PATIENCE_MS);
  let response, body;
  try {
    response = await fetch(`api/v1/${path}`, {headers: headersWith(pass), signal: abort.signal});
    body = await response.text();
  } catch {
    throw new Outage('The master does not answer.');
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return {body, headers: response.headers};
  const fromMaster = response.headers.get('Content-Type')?.includes('json');
  const message = fromMaster ? JSON.parse(body).error : response.statusText;
  if (response.status < 500 && response.status !== 429) throw new Refusal(response.status, message);
  throw new Outage(`The master cannot answer (${response.status} ${message}).`);
}

/** @param {string} path under /api/v1/ */
export async function get(path) {
  return parseJson((await getText(path)).body);
}

/** @param {string} text shown above the page; empty for none */
export function setNotice(text) {
  const notice = /** @type {HTMLElement} */ (document.getElementById('notice'));
  notice.hidden = !text;
  if (notice.textContent !== text) notice.textContent = text;
}

async function pauseUntilSeen() {
  await new Promise(resume => setTimeout(resume, REFRESH_MS));
  if (document.hidden)
    await new Promise(resume =>
                          document.addEventListener('visibilitychange', resume, {once: true}));
}

/**
 * Calls `refresh` about once a second while the page is seen, until it returns false or `signal`
 * ends it. An outage is announced and waited out; a Refusal is thrown.
 * @param {AbortSignal} signal
 * @param {() => Promise<boolean>} refresh
 */
export async function keepCurrent(signal, refresh) {
  for (let shownAt = ''; !signal.aborted; await pauseUntilSeen()) {
    try {
      const goesOn = await refresh();
      shownAt = new Date().toLocaleTimeString();
      if (!signal.aborted) setNotice('');
      if (!goesOn) return;
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      const age = shownAt && ` This page is as of ${shownAt}.`;
      if (!signal.aborted) setNotice(`${error.message}${age} Trying again…`);
    }
  }
}
