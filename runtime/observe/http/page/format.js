// How numbers, times and records are written.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const short = new Intl.NumberFormat("en", { notation: "compact" });
const timeOfDay = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const zonedTime = new Intl.DateTimeFormat("en-GB", { timeStyle: "long" });

/** A count, or "unknown" for null. */
export const count = (number) => (number === null ? "unknown" : whole.format(number));

/** A measure, with decimals only if it is small. */
export const amount = (number) => (number === null || number >= 100 ? count(number) : rough.format(number));

/** As in "20K", for a chart's scale. */
export const compact = (number) => short.format(number);

/** As in "1 partition" and "2 partitions". */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** The time of day in the browser's zone, without its name and with it. */
export const clock = (ms) => timeOfDay.format(ms);
export const zonedClock = (ms) => zonedTime.format(ms);

/** A length of time, in its two largest units. */
export function duration(ms) {
  if (ms < 1000) return `${amount(Math.max(ms, 0))} ms`;
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes < 1) return `${seconds} s`;
  if (hours < 1) return `${minutes} min ${seconds % 60} s`;
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** When `ms` was, as seen from `now`. Both come from the process, so the browser's clock may be wrong. */
export const ago = (ms, now) => (now - ms < 1000 ? "just now" : `${duration(now - ms)} ago`);

/** As logs name a partition: "orders[3]". */
export const partitionName = ({ topic, partition }) => `${topic}[${partition}]`;

/** A record's key, which may be null, empty or cut short. */
export function keyText({ key, key_is_cut }) {
  if (key === null) return "(no key)";
  return key_is_cut ? `${key}… (cut)` : key || "(empty key)";
}

/** A partition's last error. It keeps its record's name only if that is not the oldest, which is shown beside it. */
export function problemText(partition) {
  const { problem, oldest } = partition;
  const name = `${partitionName(partition)}@${oldest?.offset}: `;
  return problem.startsWith(name) ? problem.slice(name.length) : problem;
}

/** `text` with a capital and a full stop. */
export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** The sum of one field of `items`. */
export const total = (items, field) => items.reduce((sum, item) => sum + item[field], 0);
