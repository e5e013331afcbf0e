// Decides what is worst.

const states = ["blocked", "loading", "paused", "draining", "running", "parked", "idle"];

/** Whether a record of the partition keeps failing, hangs or cannot be written. */
export const isStuck = ({ stuck }) => stuck.length > 0;

/** Whether a stuck record's call has neither ended nor failed before. */
export const hangs = ({ waits_on, has_failed }) => waits_on === "running" && !has_failed;

/** Whether the partition stands still only because no handler is free. */
const lacksHandler = (each) => each.state === "blocked" && !isStuck(each) && each.waits_on === "handler";

/** Each stuck record, with its partition and the partitions that wait for the handler that it holds. Hung ones first. */
export function causes(partitions) {
  const waiting = partitions.filter(lacksHandler);
  const behind = (source) => waiting.filter((each) => each.route === source.route);
  return partitions
    .flatMap((source) => source.stuck.map((record) => ({ source, record })))
    .map((each) => ({ ...each, behind: each.record.waits_on === "running" ? behind(each.source) : [] }))
    .sort((a, b) => hangs(b.record) - hangs(a.record));
}

/** Lower is worse. Lag counts by its digits, and busy and idle are alike, so that rows do not jump each second. */
function rank(partition) {
  if (isStuck(partition)) return [0, 0, -partition.stuck[0].stuck_ms];
  const state = Math.min(states.indexOf(partition.state), states.indexOf("running"));
  return [1, state, -Math.max(String(partition.lag ?? 0).length, 2)];
}

/** The partitions, worst first. Those that are alike keep their order. */
export function worstFirst(partitions) {
  return partitions
    .map((partition) => ({ partition, rank: rank(partition) }))
    .sort((a, b) => a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1] || a.rank[2] - b.rank[2])
    .map(({ partition }) => partition);
}

/** How many partitions are in each state that occurs, as pairs, worst first. */
export function census(partitions) {
  return states
    .map((state) => [state, partitions.filter((partition) => partition.state === state).length])
    .filter(([, number]) => number > 0);
}
