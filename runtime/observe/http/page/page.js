// The status page: asks the process for its status each second, and says so when it gets none.
// URLs are relative, since a proxy may put the page under a path of its own.
import { showAttention } from "./attention.js";
import { showCharts } from "./charts.js";
import { noteGroup } from "./controls.js";
import { showDetails } from "./details.js";
import { fill, setText, setTone } from "./dom.js";
import { showEntities } from "./entities.js";
import { zonedClock } from "./format.js";
import { showGroup } from "./group.js";
import { showParked } from "./parked.js";
import { showPartitions } from "./partitions.js";
import { worstFirst } from "./triage.js";

const intervalMs = 1000;
const timeoutMs = 4000;
const silence = document.getElementById("silence");
let latest = null;

function showProbe(id, tone, verdict, reason) {
  const probe = document.getElementById(id);
  setTone(probe, tone);
  fill(probe, { verdict, reason });
}

function show(status) {
  const { group, live, ready } = status;
  latest = { ...status, partitions: worstFirst(status.partitions) };
  noteGroup(status.steering);
  silence.hidden = true;
  document.querySelector("main").hidden = false;
  document.body.classList.remove("stale");
  document.body.classList.toggle("has-controls", status.controls);
  fill(document.getElementById("top"), { group, time: zonedClock(status.time_ms) });
  showProbe("live", live.ok ? "good" : "bad", live.ok ? "Live" : "Not live", live.reason);
  showProbe("ready", ready.ok ? "good" : "warn", ready.ok ? "Ready" : "Not ready", ready.reason);
  document.title = `${showAttention(latest)} · ${group}`;
  showCharts(latest);
  showGroup(latest);
  showPartitions(latest);
  showParked(latest);
  showEntities(latest);
  showDetails(latest);
}

function showSilence(error) {
  const cause = { TimeoutError: "it timed out", TypeError: "the connection failed" }[error.name] ?? error.message;
  const age = latest ? ` Everything below is from ${zonedClock(latest.time_ms)}.` : "";
  silence.hidden = false;
  setText(silence, `The process is not answering: ${cause}.${age} This page keeps trying.`);
  document.body.classList.add("stale");
  showProbe("live", "plain", "Unknown", "");
  showProbe("ready", "plain", "", "");
  document.title = `Not answering · ${latest?.group ?? "Troupe"}`;
}

async function fetchStatus() {
  const answer = await fetch("status", { cache: "no-store", signal: AbortSignal.timeout(timeoutMs) });
  if (!answer.ok) throw new Error(`the status was ${answer.status}`);
  return answer.json();
}

function poll() {
  fetchStatus().then(show, showSilence).finally(() => setTimeout(poll, intervalMs));
}

poll();
