// Small pieces of sentences.

export const quoted = (/** @type {string} */ name) => `“${name}”`;

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string[]} names */
export function listed(names) {
  const shown = names.slice(0, 8).map(quoted);
  if (names.length > shown.length) shown.push(`${names.length - shown.length} more`);
  return new Intl.ListFormat("en").format(shown);
}

/** @param {number} seconds */
export function ago(seconds) {
  if (seconds < 5) return "a moment ago";
  if (seconds < 60) return `${counted(seconds, "second")} ago`;
  if (seconds < 3600) return `${counted(Math.floor(seconds / 60), "minute")} ago`;
  if (seconds < 86400) return `${counted(Math.floor(seconds / 3600), "hour")} ago`;
  return `${counted(Math.floor(seconds / 86400), "day")} ago`;
}
