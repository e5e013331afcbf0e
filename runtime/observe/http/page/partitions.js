// The table of partitions, with its filter.
import { offerDeadLetter, offerPartitionPause } from "./controls.js";
import { fill, setTone, showList, slot } from "./dom.js";
import { count, duration, keyText, partitionName, problemText } from "./format.js";
import { census, isStuck } from "./triage.js";

const firstRows = 50;
const tones = { blocked: "warn", paused: "warn", loading: "busy", draining: "busy", running: "good" };
const section = document.getElementById("partitions");
const filter = section.querySelector("input");
let latest = { partitions: [], routes: [] };
let showsAll = false;

function matches(partition, words) {
  const { route, state, waits_on, why, problem, oldest } = partition;
  const stuck = partition.stuck.flatMap((each) => [each.key, each.problem]);
  const text = [partitionName(partition), route, state, waits_on, why, problem, oldest?.key, ...stuck].join(" ")
    .toLowerCase();
  return words.every((word) => text.includes(word));
}

function updateRow(row, partition) {
  const { oldest } = partition;
  fill(row, {
    name: partitionName(partition),
    state: partition.state,
    lag: count(partition.lag),
    age: oldest ? duration(partition.lag_ms) : "–",
    mailbox: count(partition.mailbox_records),
    offset: oldest ? `@${oldest.offset}` : "–",
    key: oldest ? keyText(oldest) : "",
    why: partition.why,
    problem: problemText(partition),
  });
  slot(row, "key").title = oldest?.key ?? "";
  // A busy partition's reason changes each second, and must not change the row's height.
  slot(row, "why").classList.toggle("brief", !isStuck(partition));
  slot(row, "why").title = partition.why;
  setTone(row, isStuck(partition) ? "bad" : tones[partition.state] ?? "plain");
  const meter = row.querySelector("progress");
  meter.value = partition.mailbox_fill;
  meter.title = `${count(partition.mailbox_bytes)} bytes, ${count(partition.mailbox_fill * 100)}% full`;
  offerDeadLetter(
    slot(row, "deadLetter"),
    partition,
    partition.stuck.find((each) => each.offset === oldest?.offset),
    "Dead-letter",
  );
  offerPartitionPause(slot(row, "pause"), partition, latest.routes.find((route) => route.name === partition.route));
}

/** Shows the partitions of `status` that pass the filter. They must come worst first. */
export function showPartitions(status) {
  latest = status;
  const all = status.partitions;
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = words.length > 0 ? all.filter((partition) => matches(partition, words)) : all;
  const states = census(all).map(([state, number]) => `${count(number)} ${state}`).join(", ");
  const more = showsAll ? `Show only the worst ${firstRows}` : `Show all ${count(found.length)}`;
  fill(section, {
    summary: words.length > 0 ? `${count(found.length)} of ${count(all.length)} match` : states,
    nothing: all.length > 0 ? "No partition matches the filter." : "This member has no partitions.",
    more: found.length > firstRows ? more : "",
  });
  showList(section.querySelector("tbody"), found, {
    template: "partition",
    key: partitionName,
    update: updateRow,
    limit: showsAll ? Infinity : firstRows,
  });
}

/** Puts `text` into the filter, and goes there. */
export function filterBy(text) {
  filter.value = text;
  filter.focus();
  showPartitions(latest);
}

filter.oninput = () => showPartitions(latest);
slot(section, "more").onclick = () => {
  showsAll = !showsAll;
  showPartitions(latest);
};
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, dialog")) return;
  event.preventDefault();
  filter.focus();
});
