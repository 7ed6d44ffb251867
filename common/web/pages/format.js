// Figures as people read them.

const wholeNumbers = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const moments = new Intl.DateTimeFormat(undefined, {dateStyle: 'medium', timeStyle: 'medium'});

/** @param {number|bigint} value */
export function count(value) {
  return wholeNumbers.format(value);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

/** @param {number} size */
export function bytes(size) {
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];
  let unit = 0;
  for (; size >= 999.5 && unit < units.length - 1; unit++) size /= 1000;
  return `${size.toFixed(unit && size < 99.95 ? 1 : 0)} ${units[unit]}`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 999.5) return `${Math.round(Math.max(ms, 0))} ms`;
  if (ms < 59950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const minutes = Math.round(seconds / 60);
  return `${count(Math.floor(minutes / 60))} h ${minutes % 60} min`;
}

/**
 * Rounds down, so that only what is done is 100%.
 * @param {number} share
 */
export function percent(share) {
  return `${Math.floor(100 * share + 1e-4)}%`;
}

/** @param {number} ms since 1970 */
export function moment(ms) {
  return moments.format(ms);
}

/** @param {string} word such as RUNNING */
export function capitalized(word) {
  return word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();
}
