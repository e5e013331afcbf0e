// The top of the page: what is wrong, or that nothing is.
import { isPausedInGroup, offerBlame, offerDeadLetter, offerPartitionPause } from "./controls.js";
import { fill, setTone, showList, slot } from "./dom.js";
import { entityNotices } from "./entities.js";
import { count, duration, keyText, partitionName, plural, problemText, sentence } from "./format.js";
import { groupNotices } from "./group.js";
import { parkedNotices } from "./parked.js";
import { filterBy } from "./partitions.js";
import { causes, hangs, isStuck } from "./triage.js";

const mostCards = 3;
const section = document.getElementById("attention");
slot(section, "more").onclick = () => filterBy("blocked");

function names(partitions) {
  const rest = partitions.length - 5;
  return partitions.slice(0, 5).map(partitionName).join(", ") + (rest > 0 ? ` and ${count(rest)} more` : "");
}

function* routeNotices(route) {
  const { name, halted, breaker, suspects, out_of_patience, dead_lettering } = route;
  if (halted) yield ["bad", `${name} is halted`, "It reached its dead-letter cap. Resume it once the cause is gone."];
  if (breaker !== "closed") yield ["bad", `The breaker of ${name} is open`, "Records wait until a probe succeeds."];
  if (suspects > 0) {
    const cost = out_of_patience ? "Its patience is over, so now and then one is dead-lettered." : "They wait.";
    const detail = `${plural(suspects, "record")} failed with no success since, as in an outage. ${cost}`;
    yield ["bad", `Calls of ${name} are failing`, detail, (button) => offerBlame(button, route)];
  }
  if (dead_lettering) {
    const detail = `${count(route.recent_dead_letters)} of its last ${plural(route.recently_finished, "record")}.`;
    yield ["bad", `${name} is sending records to dead letters`, detail];
  }
}

/** A pause that the table cannot show, since another member has the partition now. */
function* pausesElsewhere({ routes, partitions }) {
  const here = new Set(partitions.map(partitionName));
  for (const source of routes.flatMap((route) => route.paused_partitions)) {
    if (here.has(partitionName(source)) || isPausedInGroup(source)) continue;
    const detail = "This member does not have it now. Its owner runs it, and it stops again if it comes back.";
    const resume = (button) => offerPartitionPause(button, { ...source, paused: true });
    yield ["warn", `${partitionName(source)} is paused here`, detail, resume];
  }
}

/** Everything amiss other than the `stuck` records, as [tone, title, detail, what offers its control]. */
function* notices(status, stuck) {
  const { live, ready, routes, partitions, abandoned_threads, brokers_silent } = status;
  if (!live.ok) yield ["bad", "Not live", sentence(live.reason)];
  if (brokers_silent) yield ["bad", "Kafka is not answering", "Nothing is fetched or committed, and lag is unknown."];
  for (const route of routes) yield* routeNotices(route);
  yield* entityNotices(status);
  const explained = new Set(stuck.flatMap((each) => each.behind));
  const unfed = partitions.filter((each) => each.state === "blocked" && !isStuck(each) && !explained.has(each));
  if (unfed.length > 0) yield ["bad", `Blocked: ${names(unfed)}`, sentence(unfed[0].problem || unfed[0].why)];
  yield* groupNotices(status);
  yield* parkedNotices(status);
  if (!ready.ok) yield ["warn", "Not ready", sentence(ready.reason)];

  const pausedRoutes = routes.filter((route) => route.paused).map((route) => route.name);
  for (const name of pausedRoutes.filter((name) => !isPausedInGroup({ name }))) {
    yield ["warn", `${name} is paused`, "It starts no calls until it is resumed."];
  }
  const paused = partitions.filter((each) =>
    each.paused && !pausedRoutes.includes(each.route) && !isPausedInGroup(each)
  );
  if (paused.length > 0) yield ["warn", `${plural(paused.length, "partition")} paused`, names(paused)];
  yield* pausesElsewhere(status);

  const quarantined = partitions.filter((each) => each.quarantined);
  if (quarantined.length > 0) {
    yield ["warn", "Quarantine", `Looking for a record that kills the process in ${names(quarantined)}.`];
  }
  for (const { name, offsets_skipped } of routes.filter((route) => route.offsets_skipped > 0)) {
    yield ["warn", `${name} skipped ${plural(offsets_skipped, "offset")}`, "They were deleted before they were read."];
  }
  if (abandoned_threads > 0) {
    yield ["warn", plural(abandoned_threads, "abandoned thread"), "A handler's call ignored its stop request."];
  }
}

function updateNotice(item, [tone, title, detail, offer]) {
  setTone(item, tone);
  fill(item, { title, detail });
  offer?.(slot(item, "control"));
}

function updateCard(card, { source, record, behind }) {
  const isOldest = record.offset === source.oldest?.offset;
  fill(card, {
    name: partitionName(source),
    offset: String(record.offset),
    key: keyText(record),
    blocked: duration(record.stuck_ms),
    failures: count(record.failures),
    lag: count(source.lag),
    why: sentence(`${hangs(record) ? "its call has not ended" : record.why} (${record.waits_on})`),
    behind: behind.length > 0 ? `Waiting for a free handler meanwhile: ${names(behind)}.` : "",
    problem: record.problem || (isOldest ? problemText(source) : ""),
  });
  offerDeadLetter(slot(card, "deadLetter"), source, record, "Send to dead letters");
}

/** Shows what needs attention, and returns its headline. The partitions must come worst first. */
export function showAttention(status) {
  const stuck = causes(status.partitions);
  const amiss = [...notices(status, stuck)];
  let [tone, headline] = ["good", "Nothing needs attention"];
  if (amiss.length > 0) [tone, headline] = [amiss[0][0], "This consumer needs attention"];
  if (stuck.length > 0) {
    [tone, headline] = ["bad", `${plural(stuck.length, "record")} ${stuck.length === 1 ? "is" : "are"} stuck`];
  }

  setTone(section, tone);
  fill(section, { headline, more: stuck.length > mostCards ? "List all blocked partitions" : "" });
  showList(section.querySelector(".notices"), amiss, {
    template: "notice",
    key: (each) => each[1],
    update: updateNotice,
  });
  showList(section.querySelector(".cards"), stuck, {
    template: "card",
    key: ({ source, record }) => `${partitionName(source)}@${record.offset}`,
    update: updateCard,
    limit: mostCards,
  });
  return headline;
}
