// Reading the API's replies.

/**
 * Counters have 64 bits, so an integer that a number would round becomes a bigint, in a browser
 * that shows the reviver its source.
 * @param {string} text
 */
export function parseJson(text) {
  if (!/":\s*-?\d{16}/.test(text)) return JSON.parse(text);  // many times faster
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keepDigits = (_key, value, context) => {
    const source = context?.source ?? '';
    return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value;
  };
  return JSON.parse(text, keepDigits);
}

/**
 * @param {string[]} columns
 * @param {unknown[][]} rows
 * @return {any[]}
 */
export function rowsAsObjects(columns, rows) {
  const blank = Object.fromEntries(columns.map(name => [name, null]));
  return rows.map(row => {
    /** @type {Record<string, unknown>} */
    const object = {...blank};
    for (let i = 0; i < columns.length; i++) object[columns[i]] = row[i];
    return object;
  });
}
