// The charts of throughput and lag.
import { fill, instantiate } from "./dom.js";
import { amount, clock, compact, total } from "./format.js";

/** The size of the SVG's view box. */
const [width, height] = [600, 100];
const shortestSpanMs = 60_000;

/** A round number that is at least `value`. */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return unit * [1, 1.5, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= value);
}

/** The stretches of `points` that have values. An unknown value is a gap, and not a zero. */
function stretches(points) {
  const found = [[]];
  for (const point of points) {
    if (point.value === null) found.push([]);
    else found.at(-1).push(point);
  }
  return found.filter((stretch) => stretch.length > 0);
}

/** One series, with its latest value, or the one under the pointer, in large type. */
class Chart {
  #root = instantiate("chart");
  #svg = this.#root.querySelector("svg");
  #unit;
  #points = [];
  #now = 0;
  /** From 0 at the left to 1 at the right, or null. */
  #pointer = null;

  constructor(id, unit) {
    const section = document.getElementById(id);
    section.append(this.#root);
    fill(this.#root, { title: section.getAttribute("aria-label") });
    this.#unit = unit;
    this.#svg.onpointermove = this.#svg.onpointerleave = ({ type, clientX }) => {
      const box = this.#svg.getBoundingClientRect();
      this.#pointer = type === "pointerleave" ? null : (clientX - box.left) / box.width;
      this.show(this.#points, this.#now);
    };
  }

  /** `points` are {time, value}, oldest first. */
  show(points, now) {
    [this.#points, this.#now] = [points, now];
    const end = points.at(-1)?.time ?? now;
    const span = Math.max(end - (points[0]?.time ?? end), shortestSpanMs);
    const start = end - span;
    const peak = Math.max(0, ...points.map(({ value }) => value ?? 0));
    const top = ceiling(peak);
    const x = ({ time }) => (((time - start) / span) * width).toFixed(1);
    const y = ({ value }) => ((1 - value / top) * height).toFixed(1);
    const line = (stretch) => `M${stretch.map((point) => `${x(point)} ${y(point)}`).join("L")}`;
    const area = (stretch) => `${line(stretch)}V${height}H${x(stretch[0])}Z`;
    const pointed = this.#pointer === null ? null : points.find(({ time }) => time >= start + this.#pointer * span);

    const known = stretches(points);
    this.#draw(".line", known.map(line).join(""));
    this.#draw(".area", known.map(area).join(""));
    this.#draw(".cursor", pointed ? `M${x(pointed)} 0V${height}` : "");
    this.#svg.ariaLabel = `At most ${amount(peak)} ${this.#unit} since ${clock(start)}`;
    const value = amount((pointed ?? points.at(-1))?.value ?? null);
    const unit = value === "1" ? this.#unit.replace("records", "record") : this.#unit;
    fill(this.#root, {
      value,
      unit: pointed ? `${unit} at ${clock(pointed.time)}` : unit,
      top: compact(top),
      from: clock(start),
      to: clock(end),
    });
  }

  #draw(selector, path) {
    this.#svg.querySelector(selector).setAttribute("d", path);
  }
}

/** Records a second, each over the last three points, since counts arrive in steps. */
function rates(history) {
  return history.slice(1).map(({ time_ms, finished }, index) => {
    const earlier = history[Math.max(index - 2, 0)];
    const seconds = (time_ms - earlier.time_ms) / 1000;
    return { time: time_ms, value: seconds > 0 ? Math.max(finished - earlier.finished, 0) / seconds : null };
  });
}

const throughput = new Chart("throughput", "records/s");
const lag = new Chart("lag", "records");

/** Draws both charts. */
export function showCharts({ history, partitions, time_ms }) {
  throughput.show(rates(history), time_ms);
  const lags = history.map((point) => ({ time: point.time_ms, value: point.lag }));
  // The history may be a second behind the table, and the two should add up.
  const isKnown = partitions.length > 0 && lags.at(-1)?.value !== null && partitions.every((each) => each.lag !== null);
  if (isKnown) lags.push({ time: time_ms, value: total(partitions, "lag") });
  lag.show(lags, time_ms);
}
