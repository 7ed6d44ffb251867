// The pass of the link that signed this browser in. It is in no cookie, because browsers send those
// to every port of a host. Storage belongs to one scheme, host and port.

// A proxy may serve several clusters, each below a path.
const KEY = `weft pass ${new URL('.', import.meta.url).pathname}`;

/** @param {string} pass */
export function keepPass(pass) {
  localStorage.setItem(KEY, pass);
}

/** Null if there is none. Like keepPass(), it throws a DOMException if storage is turned off. */
export function keptPass() {
  return localStorage.getItem(KEY);
}

/** @param {string} pass */
export function headersWith(pass) {
  return {Authorization: `Bearer ${pass}`};
}
