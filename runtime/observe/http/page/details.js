// What is looked at second: counts, routes, the supervision tree, and recent events.
import { offerRateLimit, offerRoutePause } from "./controls.js";
import { fill, setTone, showList, slot } from "./dom.js";
import { ago, amount, clock, count, duration, keyText, partitionName, plural, total } from "./format.js";

/** For this long, a restart is news. */
const recentMs = 60_000;

const rowsOf = (id) => document.querySelector(`#${id} tbody`);

function showCounts(status) {
  fill(document.getElementById("counts"), {
    inFlight: count(total(status.routes, "in_flight")),
    restarts: count(total(status.supervisors, "restarts")),
    rebalances: count(status.rebalances),
    lostSessions: count(status.lost_sessions),
    commitFailures: count(status.commit_failures),
    abandoned: count(status.abandoned_threads),
  });
}

function routeState({ halted, breaker, paused, suspects, dead_lettering }) {
  if (halted) return ["bad", "halted"];
  if (breaker !== "closed") return ["bad", `breaker ${breaker.replace("_", "-")}`];
  if (suspects > 0) return ["bad", "failing"];
  if (dead_lettering) return ["bad", "dead-lettering"];
  return paused ? ["warn", "paused"] : ["good", "running"];
}

function updateRoute(row, route) {
  const [tone, state] = routeState(route);
  const limit = route.rate_limit.per_second;
  setTone(row, tone);
  fill(row, {
    name: route.name,
    topics: `reads ${route.topics.join(", ")}`,
    state,
    finished: count(route.finished),
    retries: count(route.retries),
    deadLetters: count(route.dead_letters),
    duplicates: count(route.duplicates),
    mean: route.handler_calls > 0 ? duration((route.handler_seconds * 1000) / route.handler_calls) : "–",
    rate: limit > 0 ? `${amount(limit)}/s` : "none",
  });
  offerRateLimit(slot(row, "limit"), route);
  offerRoutePause(slot(row, "pause"), route);
}

function showTree({ supervisors, time_ms }) {
  const unplaced = new Map(supervisors.map((each) => [each.name, each]));
  const showActors = (list, names) => showList(list, names, { template: "actor", key: String, update });

  function update(item, name) {
    const { restarts = 0, last_error = "", last_error_at_ms: at = null, children = [] } = unplaced.get(name) ?? {};
    item.classList.toggle("supervisor", unplaced.delete(name));
    setTone(item, at !== null && time_ms - at < recentMs ? "warn" : "plain");
    fill(item, {
      name,
      restarts: restarts > 0 ? plural(restarts, "restart") : "",
      when: at === null ? "" : ago(at, time_ms),
      error: last_error,
    });
    showActors(item.querySelector("ul"), children);
  }
  showActors(document.querySelector("#tree > ul"), ["root"]);
}

function showDeadLetters({ recent_dead_letters, time_ms }) {
  const place = (letter) => `${partitionName(letter)}@${letter.offset}`;
  showList(rowsOf("dead-letters"), recent_dead_letters, {
    template: "dead-letter",
    key: (letter) => `${letter.at_ms} ${place(letter)}`,
    update(row, letter) {
      const { at_ms, error, to } = letter;
      fill(row, { when: ago(at_ms, time_ms), place: place(letter), key: keyText(letter), error, to: `sent to ${to}` });
      slot(row, "when").title = clock(at_ms);
      slot(row, "key").title = keyText(letter);
    },
  });
}

function showRebalances({ recent_rebalances, time_ms }) {
  showList(rowsOf("rebalances"), recent_rebalances, {
    template: "rebalance",
    key: (rebalance) => rebalance.ended_at_ms,
    update(row, { ended_at_ms, took_ms, assigned, revoked, lost }) {
      setTone(row, lost > 0 ? "bad" : "plain");
      fill(row, {
        when: ago(ended_at_ms, time_ms),
        took: duration(took_ms),
        assigned: count(assigned),
        revoked: count(revoked),
        lost: count(lost),
      });
      slot(row, "when").title = clock(ended_at_ms);
    },
  });
}

/** Shows all of those. */
export function showDetails(status) {
  showCounts(status);
  showList(rowsOf("routes"), status.routes, { template: "route", key: (route) => route.name, update: updateRoute });
  showTree(status);
  showDeadLetters(status);
  showRebalances(status);
}
