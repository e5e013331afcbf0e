// The buttons that change the consumer. Each asks first, in one dialog. The token lives only in that dialog's field.
import { fill, setText, slot } from "./dom.js";
import { keyText, partitionName, sentence } from "./format.js";

const dialog = document.querySelector("dialog");
const limits = dialog.querySelector("fieldset");
const submit = slot(dialog, "verb");
const [token, perSecond, burst, cancel, receipt] = ["token", "per-second", "burst", "cancel", "receipt"]
  .map((id) => document.getElementById(id));
const thisProcess = "This holds for this process only, until it restarts.";

/** What the open dialog asks. It is fixed at the click, so an update cannot change which record is meant. */
let asked = null;
let receiptTimer;

function ask(request) {
  asked = request;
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
async function send({ control, target, limit }) {
  const query = new URLSearchParams(target);
  if (limit) query.set("per_second", perSecond.valueAsNumber);
  if (limit && burst.value) query.set("burst", burst.valueAsNumber);
  // A header is a string of bytes.
  const secret = String.fromCharCode(...new TextEncoder().encode(token.value.trim()));
  try {
    const answer = await fetch(`controls/${control}?${query}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${secret}` },
      signal: AbortSignal.timeout(5000),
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

function pauseOrResume(stopped, subject, target) {
  return stopped
    ? { control: "resume", verb: "Resume", subject, target, effect: "Its records go to handlers again." }
    : { control: "pause", verb: "Pause", subject, target, effect: `Running calls go on to their end. ${thisProcess}` };
}

/** Offers to pause or resume a partition, unless its whole `route` is paused. */
export function offerPartitionPause(button, source, route) {
  const { topic, partition, paused } = source;
  offer(button, route?.paused ? null : pauseOrResume(paused, partitionName(source), { topic, partition }));
}

/** Offers to pause a route, or to resume one that is paused or halted. */
export function offerRoutePause(button, { name, topics, paused, halted }) {
  offer(button, pauseOrResume(paused || halted, name, { topic: topics[0] }));
}

/** Offers to change a route's rate limit. */
export function offerRateLimit(button, { name, topics, rate_limit }) {
  offer(button, {
    control: "rate-limit",
    verb: "Limit",
    subject: name,
    target: { topic: topics[0] },
    limit: rate_limit,
    effect: `A rate of 0 lifts the limit. ${thisProcess}`,
  });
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
