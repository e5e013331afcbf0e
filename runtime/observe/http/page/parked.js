// Lanes whose records wait in the log.
import { offerDeadLetter, offerWake } from "./controls.js";
import { fill, setTone, showList, slot } from "./dom.js";
import { count, duration, keyText, partitionName, plural, sentence } from "./format.js";

const mostRows = 200;
const section = document.getElementById("parked");

const lanesOf = (partitions) => partitions.flatMap((source) => source.parked.map((lane) => ({ source, ...lane })));
const nameOf = ({ source, head }) => `${partitionName(source)}@${head.offset}`;
const isNearRetention = ({ retention_used }) => retention_used >= 0.5;
const isHeld = ({ head }) => head.waits_on === "held" || head.waits_on === "lanes_changed";
const isFetched = ({ head }) => head.key !== null || !["catch_up", "lanes_changed"].includes(head.waits_on);

/** What is amiss with them, as [tone, title, detail]. */
export function* parkedNotices({ partitions }) {
  const all = lanesOf(partitions);
  const near = all.filter(isNearRetention).sort((a, b) => b.retention_used - a.retention_used);
  if (near.length > 0) {
    const left = near[0].retention_left_ms === null ? "" : `, perhaps in ${duration(near[0].retention_left_ms)}`;
    yield [
      "bad",
      `Retention is near for ${plural(near.length, "parked lane")}`,
      `Kafka will delete ${nameOf(near[0])} first${left}.`,
    ];
  }
  for (const each of partitions.filter(({ unparkable_lanes }) => unparkable_lanes > 0)) {
    const detail = `${plural(each.unparkable_lanes, "waiting lane")} cannot be parked, and hold the others back.`;
    yield ["bad", `Too many lanes wait in ${partitionName(each)}`, detail];
  }
  if (all.length > 0) {
    yield ["warn", `${plural(all.length, "lane")} parked`, "Their records wait in order, and the others go on."];
  }
}

function updateLane(row, lane, now) {
  const { source, head, records, age_ms, due_at_ms, retention_used } = lane;
  setTone(row, isNearRetention(lane) || isHeld(lane) ? "bad" : "plain");
  fill(row, {
    name: nameOf(lane),
    key: isFetched(lane) ? keyText(head) : "–",
    records: count(records),
    age: duration(age_ms),
    due: due_at_ms === null ? "–" : `in ${duration(due_at_ms - now)}`,
    retention: retention_used === null ? "–" : `${count(100 * retention_used)}% used`,
    why: sentence(head.why),
    problem: head.problem,
  });
  offerWake(slot(row, "wake"), source, lane);
  offerDeadLetter(slot(row, "deadLetter"), source, head, "Dead-letter");
}

/** Shows them, oldest first. */
export function showParked({ partitions, time_ms }) {
  const all = lanesOf(partitions).sort((a, b) => b.age_ms - a.age_ms);
  section.hidden = all.length === 0;
  showList(section.querySelector("tbody"), all, {
    template: "parked-lane",
    key: nameOf,
    update: (row, lane) => updateLane(row, lane, time_ms),
    limit: mostRows,
  });
}
