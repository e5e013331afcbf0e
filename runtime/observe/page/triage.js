// Decides what is worst.

const states = ["blocked", "loading", "paused", "draining", "running", "idle"];

/** Whether the partition's oldest record needs an operator's eye. */
export const isStuck = ({ state, oldest }) => state === "blocked" && oldest !== null;

/** Lower is worse. Lag counts by its digits, and busy and idle are alike, so that rows do not jump each second. */
function rank(partition) {
  // A record with an error of its own is more likely the cause than one that only waits.
  if (isStuck(partition)) return [0, partition.problem ? 0 : 1, -partition.oldest.blocked_ms];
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
