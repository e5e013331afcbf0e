// The buttons that change the consumer or its group. Each asks first, in one dialog. The token lives only in that dialog's field.
import { fill, setText, slot } from "./dom.js";
import { keyText, partitionName, sentence } from "./format.js";

const dialog = document.querySelector("dialog");
const limits = dialog.querySelector("fieldset");
const submit = slot(dialog, "verb");
const [token, perSecond, burst, cancel, receipt] = ["token", "per-second", "burst", "cancel", "receipt"]
  .map((id) => document.getElementById(id));
const wholeGroup = document.getElementById("whole-group");
const reaches = {
  group: "This reaches every member, and lasts through restarts.",
  process: "This holds for this process only, until it restarts.",
};

/** The `steering` of the latest status. */
let group = { can_steer: false, orders: [], members: [] };
export const noteGroup = (steering) => (group = steering);

/** Whether an order to the group has paused this partition, or the route with this `name`. */
export function isPausedInGroup({ name, topic, partition = null }) {
  const isMeant = (each) => partition === null ? each.route === name : each.name === topic;
  return group.orders.some((each) => each.order === "pause" && each.partition === partition && isMeant(each));
}

/** What the open dialog asks. It is fixed at the click, so an update cannot change which record is meant. */
let asked = null;
let receiptTimer;

/** A request's `scope` is "group", "process", "either" for the operator's choice, or nothing if it can have none. */
const scopeOf = ({ scope }) => scope === "either" ? (wholeGroup.checked ? "group" : "process") : scope;
const showReach = () => fill(dialog, { reach: reaches[scopeOf(asked)] ?? "" });

function ask(request) {
  asked = request;
  wholeGroup.checked = group.can_steer;
  wholeGroup.parentElement.hidden = request.scope !== "either" || !group.can_steer;
  showReach();
  const { verb, subject, effect, limit, control } = request;
  fill(dialog, { question: `${verb} ${subject}?`, effect, verb, refusal: "" });
  submit.classList.toggle("danger", control === "dead-letter" || control === "blame");
  limits.hidden = limits.disabled = !limit;
  if (limit) [perSecond.value, burst.value] = [limit.per_second, limit.burst || ""];
  dialog.showModal();
  // With the token known, a second Enter must not confirm what nobody has read.
  if (!limit && token.value) cancel.focus();
}

/** Returns whether the process accepted the request, and its words. */
async function send(request) {
  const { control, target, limit } = request;
  const query = new URLSearchParams(target);
  if (scopeOf(request) === "group") query.set("scope", "group");
  if (limit) query.set("per_second", perSecond.valueAsNumber);
  if (limit && burst.value) query.set("burst", burst.valueAsNumber);
  // A header is a string of bytes.
  const secret = String.fromCharCode(...new TextEncoder().encode(token.value.trim()));
  try {
    const answer = await fetch(`controls/${control}?${query}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${secret}` },
      signal: AbortSignal.timeout(20_000),
    });
    if (answer.status === 401) {
      token.select();
      return { ok: false, text: "That is not this consumer's token. Nothing was changed." };
    }
    const text = (await answer.text()).trim();
    return { ok: answer.ok, text: answer.ok ? sentence(text) : `Refused with ${answer.status}: ${text}` };
  } catch {
    return { ok: false, text: "The process did not answer. It may still have acted, so look before you try again." };
  }
}

wholeGroup.onchange = showReach;
cancel.onclick = () => dialog.close();
dialog.querySelector("form").onsubmit = async (event) => {
  event.preventDefault();
  const request = asked;
  submit.disabled = true;
  const { ok, text } = await send(request);
  submit.disabled = false;
  const isOpen = dialog.open && request === asked;
  if (isOpen && !ok) return fill(dialog, { refusal: text });
  if (isOpen) dialog.close();
  setText(receipt, ok ? text : `${request.verb} ${request.subject}: ${text}`);
  clearTimeout(receiptTimer);
  receiptTimer = setTimeout(() => setText(receipt, ""), 8000);
};
// Going back to the page must not bring the token back.
addEventListener("pagehide", () => (token.value = ""));

/** Makes `button` ask for `request`, or hides it if there is none. */
function offer(button, request, label = request?.verb) {
  button.toggleAttribute("hidden", !request);
  if (!request) return;
  setText(button, label);
  button.ariaLabel = `${label} ${request.subject}`;
  button.onclick = () => ask(request);
}

const pausing = { control: "pause", verb: "Pause", scope: "either", effect: "Running calls go on to their end." };
const resuming = { control: "resume", verb: "Resume", effect: "Its records go to handlers again." };

/** A pause is ended where it was set. `steered` is a partition or a route. */
function pauseOrResume(steered, subject, target) {
  if (steered.paused) return { ...resuming, subject, target, scope: isPausedInGroup(steered) ? "group" : "process" };
  return steered.halted ? { ...resuming, subject, target, scope: "either" } : { ...pausing, subject, target };
}

/** Offers to pause or resume a partition, unless its whole `route` is paused. */
export function offerPartitionPause(button, source, route) {
  const { topic, partition } = source;
  offer(button, route?.paused ? null : pauseOrResume(source, partitionName(source), { topic, partition }));
}

/** Offers to pause a route, or to resume one that is paused or halted. */
export function offerRoutePause(button, route) {
  offer(button, pauseOrResume(route, route.name, { topic: route.topics[0] }));
}

/** Offers to change a route's rate limit. */
export function offerRateLimit(button, { name, topics, rate_limit }) {
  const ordered = group.orders.find((each) => each.order === "limit" && each.route === name);
  const shared = group.members.find((each) => each.id === group.member)?.routes.find((each) => each.name === name);
  offer(button, {
    control: "rate-limit",
    verb: "Limit",
    subject: name,
    target: { topic: topics[0] },
    scope: "either",
    limit: ordered ?? (shared?.limit > 0 ? { per_second: shared.limit } : rate_limit),
    effect: "A rate of 0 lifts the limit, though not one that the route's code sets for the whole group.",
  });
}

/** Offers to lift an order to the group, if this member has its `route`. */
export function offerLift(button, { order, name, partition }, route) {
  if (!route) return offer(button, null);
  const isWhole = partition === null;
  const target = isWhole ? { topic: route.topics[0] } : { topic: name, partition };
  const subject = `the group's ${order} of ${isWhole ? route.name : partitionName(target)}`;
  const unlimit = {
    control: "rate-limit",
    target: { ...target, per_second: 0 },
    effect: "Any limit that the route has in its code applies again.",
  };
  offer(button, { ...(order === "pause" ? { ...resuming, target } : unlimit), verb: "Lift", subject, scope: "group" });
}

/** Offers to create the group's control topic, if it is missing. */
export function offerControlTopic(button, { state, topic, can_steer }) {
  const effect = `This creates the topic ${topic}. Each member then posts its positions and counts there.`;
  const request = { control: "create-topic", verb: "Show", subject: "the whole group", target: {}, effect };
  offer(button, state === "missing" && can_steer ? request : null, "Show the whole group");
  button.ariaLabel = null;
}

/** Offers to give up on a stuck `record` of the partition `source`, if there is one and the process would. */
export function offerDeadLetter(button, source, record, label) {
  if (!record?.can_dead_letter) return offer(button, null);
  const { topic, partition } = source;
  const caution = record.waits_on === "running"
    ? "Its call is running. That is asked to stop, but may have had its effects: check before you replay the record."
    : "A call that failed may have had some of its effects.";
  offer(button, {
    control: "dead-letter",
    verb: "Dead-letter",
    subject: `${partitionName(source)}@${record.offset}`,
    target: { topic, partition, offset: record.offset },
    effect: `Key: ${
      keyText(record)
    }\nThe record is copied to the dead-letter topic, and those behind it go on. ${caution}`,
  }, label);
}

/** Offers to end the wait of a parked `lane` of the partition `source`, if it has one. */
export function offerWake(button, source, { head, due_at_ms }) {
  const isDoubted = head.waits_on === "lanes_changed" && source.waits_on !== "lanes_changed";
  const { topic, partition } = source;
  const request = {
    control: "wake",
    verb: "Wake",
    subject: `${partitionName(source)}@${head.offset}`,
    target: { topic, partition, offset: head.offset },
    effect: isDoubted
      ? "Do this only if lane_key is as it was. The lane then goes on with the records that the log still has."
      : "The record is tried now, which uses an attempt if it fails.",
  };
  offer(button, due_at_ms !== null || isDoubted ? request : null);
}

/** Offers to say that a route's suspects are bad records. */
export function offerBlame(button, { name, topics }) {
  offer(button, {
    control: "blame",
    verb: "Dead-letter",
    subject: `the failing records of ${name}`,
    target: { topic: topics[0] },
    effect: "Do this only if there is no outage. Every record that the route holds now gets its remaining attempts, " +
      "and is given up if they fail.",
  }, "These are bad: dead-letter them");
}
