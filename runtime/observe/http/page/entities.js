// Entities and tables, for a consumer that has some.
import { fill, setTone, showList } from "./dom.js";
import { count, duration, plural, sentence } from "./format.js";

/** Timers that are later than this, or a table that is older, need attention. */
const tooLongMs = 10_000;

const isLate = (entity) => entity.timers_late_ms >= tooLongMs;
const isStale = (table) => table.age_ms >= tooLongMs;

function updateEntity(row, entity) {
  setTone(row, isLate(entity) || entity.problem ? "bad" : "plain");
  fill(row, {
    name: entity.name,
    entities: count(entity.entities),
    lag: count(entity.mailbox_lag),
    timers: count(entity.timers),
    due: count(entity.timers_due),
    late: entity.timers_due > 0 ? duration(entity.timers_late_ms) : "–",
    heldBy: entity.problem || entity.timers_held_by,
  });
}

function updateTable(row, table) {
  const { topic, rows, bytes, age_ms, problem } = table;
  setTone(row, isStale(table) || problem ? "bad" : "plain");
  const age = age_ms === null ? "loading" : duration(age_ms);
  fill(row, { name: topic, rows: count(rows), bytes: count(bytes), age, problem });
}

function showSection(id, items, list) {
  const section = document.getElementById(id);
  section.hidden = items.length === 0;
  showList(section.querySelector("tbody"), items, list);
}

/** What is amiss with them, as [tone, title, detail]. */
export function* entityNotices({ entities, tables }) {
  for (const { name, timers_due, timers_late_ms, timers_held_by } of entities.filter(isLate)) {
    const detail = `${plural(timers_due, "timer")} or more, for ${duration(timers_late_ms)}.`;
    yield ["bad", `Timers of ${name} are held back`, timers_held_by ? `${detail} ${timers_held_by}.` : detail];
  }
  for (const { topic, age_ms, problem } of tables.filter(isStale)) {
    yield ["warn", `The table ${topic} is behind`, sentence(problem || `it is ${duration(age_ms)} old`)];
  }
}

/** Shows both. */
export function showEntities({ entities, tables }) {
  showSection("entities", entities, { template: "entity", key: (each) => each.name, update: updateEntity });
  showSection("tables", tables, { template: "table", key: (each) => each.topic, update: updateTable });
}
