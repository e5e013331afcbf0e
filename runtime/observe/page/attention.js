// The top of the page: what is wrong, or that nothing is.
import { offerDeadLetter } from "./controls.js";
import { fill, setTone, showList, slot } from "./dom.js";
import { count, duration, keyText, partitionName, plural, problemText, sentence } from "./format.js";
import { filterBy } from "./partitions.js";
import { isStuck } from "./triage.js";

const mostCards = 3;
const section = document.getElementById("attention");
slot(section, "more").onclick = () => filterBy("blocked");

function names(partitions) {
  const rest = partitions.length - 5;
  return partitions.slice(0, 5).map(partitionName).join(", ") + (rest > 0 ? ` and ${count(rest)} more` : "");
}

/** Everything amiss other than stuck records, as [tone, title, detail]. */
function* notices({ live, ready, routes, partitions, abandoned_threads }) {
  if (!live.ok) yield ["bad", "Not live", sentence(live.reason)];
  for (const { name, halted, breaker } of routes) {
    if (halted) yield ["bad", `${name} is halted`, "It reached its dead-letter cap. Resume it once the cause is gone."];
    if (breaker !== "closed") yield ["bad", `The breaker of ${name} is open`, "Records wait until a probe succeeds."];
  }
  const unfed = partitions.filter((each) => each.state === "blocked" && !isStuck(each));
  if (unfed.length > 0) yield ["bad", `Blocked: ${names(unfed)}`, sentence(unfed[0].problem || unfed[0].why)];
  if (!ready.ok) yield ["warn", "Not ready", sentence(ready.reason)];

  const pausedRoutes = routes.filter((route) => route.paused).map((route) => route.name);
  for (const name of pausedRoutes) yield ["warn", `${name} is paused`, "It starts no calls until it is resumed."];
  const paused = partitions.filter((each) => each.paused && !pausedRoutes.includes(each.route));
  if (paused.length > 0) yield ["warn", `${plural(paused.length, "partition")} paused`, names(paused)];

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

function updateNotice(item, [tone, title, detail]) {
  setTone(item, tone);
  fill(item, { title, detail });
}

function updateCard(card, partition) {
  const { oldest } = partition;
  fill(card, {
    name: partitionName(partition),
    offset: String(oldest.offset),
    key: keyText(oldest.key),
    blocked: duration(oldest.blocked_ms),
    failures: count(oldest.failures),
    lag: count(partition.lag),
    why: sentence(`${partition.why} (${partition.waits_on})`),
    problem: problemText(partition),
  });
  offerDeadLetter(slot(card, "deadLetter"), partition, "Send to dead letters");
}

/** Shows what needs attention, and returns its headline. The partitions must come worst first. */
export function showAttention(status) {
  const stuck = status.partitions.filter(isStuck);
  const amiss = [...notices(status)];
  let [tone, headline] = ["good", "Nothing needs attention"];
  if (amiss.length > 0) [tone, headline] = [amiss[0][0], "This consumer needs attention"];
  if (stuck.length > 0) {
    [tone, headline] = ["bad", `${plural(stuck.length, "partition")} ${stuck.length === 1 ? "is" : "are"} stuck`];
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
    key: partitionName,
    update: updateCard,
    limit: mostCards,
  });
  return headline;
}
