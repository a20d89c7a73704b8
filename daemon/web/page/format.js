const plain = new Intl.NumberFormat("en");

/** @param {number | null} number */
export const digits = (number) => (number === null ? "" : plain.format(number));

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${digits(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number | null} seconds */
export function duration(seconds) {
  if (seconds === null) return "";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

/** @param {string} bizdate as in 20161114 */
export const isoDate = (bizdate) => `${bizdate.slice(0, 4)}-${bizdate.slice(4, 6)}-${bizdate.slice(6)}`;

/**
 * Its midnight in UTC, so that the browser's zone plays no part.
 * @param {string} bizdate
 */
export const midnight = (bizdate) => new Date(isoDate(bizdate));

/**
 * @param {string} bizdate
 * @param {number} days
 */
export const addDays = (bizdate, days) =>
  new Date(midnight(bizdate).getTime() + days * 86400000).toISOString().slice(0, 10).replace(/-/g, "");

/** @param {string} bizdate */
export const monthName = (bizdate) => midnight(bizdate).toUTCString().slice(8, 11);

/**
 * The time as the daemon's zone has it.
 * @param {string} time RFC 3339
 */
export const wallClock = (time) => time.slice(0, 19).replace("T", " ") + (time.endsWith("Z") ? " UTC" : "");
