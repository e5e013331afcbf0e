// The whole group, from the summaries in its control topic.
import { offerControlTopic, offerLift } from "./controls.js";
import { fill, setTone, showList, slot } from "./dom.js";
import { ago, amount, count, duration, partitionName, plural, sentence, zonedClock } from "./format.js";

const section = document.getElementById("group");
const troubles = {
  not_live: "not live",
  not_ready: "not ready",
  blocked: "blocked",
  halted: "halted",
  breaker_open: "breaker open",
  failing: "calls failing",
  quarantine: "quarantine",
};

/** As the log lists partitions: "orders[0,1] refunds[4]". */
function listed(partitions) {
  const byTopic = new Map();
  for (const { topic, partition } of partitions) byTopic.set(topic, [...byTopic.get(topic) ?? [], partition]);
  return [...byTopic].map(([topic, numbers]) => `${topic}[${numbers.join(", ")}]`).join(" ");
}

/** [tone, words]. */
function stateOf({ live, silent_ms, obeys, trouble, partitions }) {
  if (!live) return ["bad", `silent for ${duration(silent_ms)}`];
  const blocked = partitions.filter((each) => each.blocked);
  const words = trouble.map((each) => {
    if (each === "blocked" && blocked.length > 0) return `blocked in ${listed(blocked.slice(0, 5))}`;
    return Object.hasOwn(troubles, each) ? troubles[each] : each;
  });
  if (words.length > 0) return [trouble.every((each) => each === "not_ready") ? "warn" : "bad", words.join(", ")];
  return obeys ? ["good", "well"] : ["busy", "yet to obey"];
}

function updateMember(row, member, steering) {
  const [tone, state] = stateOf(member);
  const limited = member.routes.filter((route) => route.limit > 0);
  setTone(row, tone);
  fill(row, {
    name: member.name,
    own: member.id === steering.member ? "this one" : "",
    state,
    lag: count(member.lag),
    share: limited.map((route) => `${amount(route.share)} of ${amount(route.limit)}/s`).join(", ") || "–",
    partitions: listed(member.partitions) || "none",
  });
}

/** As in "orders[3] is paused". */
function orderText({ order, name, route, partition, per_second }) {
  const subject = partition === null ? route ?? name : partitionName({ topic: name, partition });
  return order === "pause" ? `${subject} is paused` : `${subject} is limited to ${amount(per_second)}/s`;
}

function updateOrder(row, order, { routes, time_ms }) {
  const route = routes.find((each) => each.name === order.route);
  fill(row, {
    order: orderText(order),
    stray: route ? "" : "This member has no such route.",
    by: order.by,
    when: ago(order.at_ms, time_ms),
  });
  slot(row, "when").title = zonedClock(order.at_ms);
  offerLift(slot(row, "lift"), order, route);
}

function summary({ state, topic, can_steer, members }) {
  if (state === "missing") {
    const why = can_steer ? `Members report to ${topic}, which does not exist yet.` : `There is no topic ${topic}.`;
    return `Only this member is shown. ${why}`;
  }
  if (state !== "following" && members.length === 0) return "Only this member is shown.";
  const live = members.filter((each) => each.live);
  const lag = live.some((each) => each.lag === null) ? null : live.reduce((sum, each) => sum + each.lag, 0);
  const partitions = live.reduce((sum, each) => sum + each.partitions.length, 0);
  return `${plural(live.length, "member")}, ${plural(partitions, "partition")}, lag ${count(lag)}`;
}

/** What is amiss in the rest of the group, as [tone, title, detail]. */
export function* groupNotices({ steering, time_ms }) {
  const { state, topic, problem, ignored_records, members, orders } = steering;
  // While this member does not even hear itself, the others' silence means nothing.
  const hears = members.some((each) => each.id === steering.member && each.live);
  for (const member of members.filter((each) => each.id !== steering.member && (each.live || hears))) {
    const [tone, words] = stateOf(member);
    const detail = member.live ? "Its own page says why." : "It has died, or cannot reach Kafka.";
    if (tone === "bad") yield [tone, `The member ${member.name}: ${words}`, detail];
  }
  for (const order of orders.filter((each) => each.order === "pause")) {
    yield ["warn", `${orderText(order)} in the whole group`, `By ${order.by}, ${ago(order.at_ms, time_ms)}.`];
  }
  if (problem && (state !== "unavailable" || orders.length > 0)) {
    yield ["warn", `Trouble with ${topic}`, sentence(problem)];
  }
  if (ignored_records > 0) {
    yield ["warn", `${plural(ignored_records, "record")} of ${topic} ignored`, "The log says why."];
  }
}

/** Shows the members and the orders in force. */
export function showGroup(status) {
  const { steering } = status;
  const reason = steering.state === "unavailable" ? `${steering.topic}: ${steering.problem}.` : "";
  fill(section, { summary: `${summary(steering)} ${reason}`.trim() });
  offerControlTopic(slot(section, "create"), steering);
  showList(section.querySelector(".members tbody"), steering.members, {
    template: "member",
    key: (member) => member.id,
    update: (row, member) => updateMember(row, member, steering),
  });
  showList(section.querySelector(".orders tbody"), steering.orders, {
    template: "order",
    key: ({ order, name, partition }) => `${order} ${name} ${partition}`,
    update: (row, order) => updateOrder(row, order, status),
  });
}
