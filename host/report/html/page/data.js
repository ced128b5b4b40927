"use strict";
// What page_data.cpp wrote, and how its numbers are shown.
//
//   report:  {heading: [section], verdict, benches: [section], searches?: [search],
//             summary: [section], machine: [section], models: [{name, gbps, f32?, ...}],
//             messages?: [[line]], texts}
//   section: {title, facts, note, items?, links?, footnotes, columns: [{title, key, right}], rows};
//             a bench also {plugin, units?}
//   search:  a section, and {id, variant, device, tunables, trials: [[time?, ...values]], winner?,
//             wrong, failures: {columns, rows: [{cells, message}]},
//             alwaysFailed: [[tunable, value, count]]}; `winner` counts trials from 1, and a value
//             is null where its tunable is unset
//   link:    for each item, null, {case} or {finding}
//   row:     {cells, remarks?, starts?}; in a bench also {id, unexpected?, failed?,
//             findings?, items?}; if timed also {time: [median, low, high], numbers, metrics?, bytes?,
//             flops?, flopType?, model?, bins?: [start, step, heights, caption]}
//
// Each cell, remark, footnote, finding's code, tuned value and line of an item or a message is an
// index into `texts`, whose strings begin with a digit for their tone. Times are in nanoseconds.
const report = JSON.parse(document.getElementById("data").textContent);

const searches = report.searches ?? [];
for (const namesakes of groupBy(searches, ({ id }) => id).values()) {
  for (const search of namesakes) {
    search.place = namesakes.length > 1 ? ` on ${search.device}` : "";
  }
}

const sectionName = (search) => search.title + search.place;

const TONES = ["plain", "faint", "strong", "good", "warning", "bad"];
const textOf = (index) => report.texts[index].slice(1);
const toneOf = (index) => TONES[report.texts[index][0]];

function showNumber(value, digits = 3) {
  const rounded = Number(value.toPrecision(Math.abs(value) >= 1000 ? Math.max(digits, 4) : digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e7);
  return plain ? String(rounded) : rounded.toExponential();
}

function showDuration(nanoseconds, digits = 3) {
  const [scale, unit] = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
  ].find(([size]) => nanoseconds >= size) ?? [1, "ns"];
  return `${showNumber(nanoseconds / scale, digits)} ${unit}`;
}

function showCount(value) {
  const binary = value >= 1024 && Number.isInteger(Math.log2(value));
  if (!binary && value < 1e5) return showNumber(value, 6);
  const [unit, suffixes] = binary ? [1024, ["Ki", "Mi", "Gi", "Ti"]] : [1e3, ["k", "M", "G", "T"]];
  const last = suffixes.findLastIndex((_, i) => value >= unit ** (i + 1));
  return showNumber(value / unit ** (last + 1), 6) + suffixes[last];
}

// A map from each key to its members, in the order met.
function groupBy(members, keyOf) {
  const groups = new Map();
  for (const member of members) {
    const key = keyOf(member);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(member);
  }
  return groups;
}

function extent(values) {
  return values.reduce(
    ([least, most], value) => [Math.min(least, value), Math.max(most, value)],
    [Infinity, -Infinity],
  );
}

// The columns that tell a bench's rows apart: `who` ran, and `where` in the sweep.
function keysOf(bench) {
  const keys = bench.columns.map((column, index) => ({ ...column, index })).filter((c) => c.key);
  const variant = keys.findLastIndex((column) => column.title === "variant");
  return variant < 0
    ? { where: keys, who: [] }
    : { where: keys.slice(0, variant), who: keys.slice(variant) };
}

const valuesIn = (row, columns) => columns.map((c) => textOf(row.cells[c.index])).join(", ");
const settingsIn = (row, columns) =>
  columns.map((c) => `${c.title}=${textOf(row.cells[c.index])}`).join(" ");
