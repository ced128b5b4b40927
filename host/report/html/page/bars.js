// The variants at one point of a bench, side by side: their speed, and the shape of their samples.

function histogram(row) {
  const [start, step, digits, caption] = row.bins;
  const [leastSlots, height] = [15, 35];
  // A few bins get empty ones beside them, so that a steady sample looks narrow.
  const spare = Math.max(Math.ceil((leastSlots - digits.length) / 2), 0);
  const before = Math.max(Math.min(spare, Math.floor(start / step)), 0);
  const slots = digits.length + 2 * spare;
  const [left, right] = [start - before * step, start + (slots - before) * step];
  const bin = (digit, i) =>
    `M${before + i + 0.07},${height}v-${parseInt(digit, 36)}h.86V${height}z`;
  const median = (row.time[0] - left) / step;
  const places = Math.min(Math.max(Math.ceil(Math.log10(right / (right - left))) + 2, 3), 6);
  return html(
    "div",
    { class: "distribution", title: `${textOf(caption)}; the line is the median` },
    html("span", {}, showDuration(Math.max(left, 0), places)),
    svg(
      "svg",
      { viewBox: `0 -4 ${slots} ${height + 4}`, preserveAspectRatio: "none", role: "img" },
      svg("path", { d: [...digits].map(bin).join("") }),
      svg("line", { x1: median, x2: median, y1: -4, y2: height }),
    ),
    html("span", {}, showDuration(right, places)),
  );
}

function isBoundByArithmetic(row) {
  const model = report.models[row.model];
  return row.flops / (model?.[row.flopType] ?? model?.f32) > (row.bytes ?? 0) / model?.gbps;
}

// What the bars' lengths stand for. Times compare as speeds only if the work is the same.
function barScale(timed, samePoint) {
  const bytes = ["bytes", "GB/s", 1];
  const flops = timed.some((row) => row.flops / row.time[0] >= 1e5)
    ? ["flops", "TFLOP/s", 1e3]
    : ["flops", "GFLOP/s", 1];
  const arithmetic = timed.every((row) => row.flops) && timed.some(isBoundByArithmetic);
  for (const [work, unit, scale] of arithmetic ? [flops] : [bytes, flops]) {
    if (!timed.every((row) => row[work])) continue;
    if (timed.every((row) => row[work] === timed[0][work]) && (samePoint || !arithmetic)) continue;
    const size = (row) => row[work] / row.time[0] / scale;
    return { name: "throughput", size, label: (row) => `${showNumber(size(row))} ${unit}` };
  }
  return samePoint
    ? { name: "speed (longer is faster)", size: (row) => 1 / row.time[0] }
    : { name: "time (shorter is faster)", size: (row) => row.time[0] };
}

function bar(bench, row, scale, longest) {
  const cell = (title) => row.cells[bench.columns.findIndex((c) => !c.key && c.title === title)];
  if (!row.time) return html("span", { class: "untimed" }, toned("span", cell("status")));
  const fill = html("i", { class: "bar", style: `width: ${(100 * scale.size(row)) / longest}%` });
  const label = scale.label?.(row) ?? textOf(cell("median"));
  return [html("span", { class: "track" }, fill), html("span", { class: "strong" }, label)];
}

// Of the points with the most times, the slowest: there the variants have room to differ.
function tellingPoint(points) {
  const times = points.map(([, rows]) => rows.filter((row) => row.time).map((row) => row.time[0]));
  const ahead = (a, b) => (a.length - b.length || extent(a)[1] - extent(b)[1]) > 0;
  return times.reduce((best, own, i) => (ahead(own, times[best]) ? i : best), 0);
}

function barFigures(bench, rows, colourOf) {
  const { where, who } = keysOf(bench);
  const [mostBars, mostPoints] = [16, 500];
  // A lone variant is set against itself at the other points.
  const alone = groupBy(bench.rows, (row) => valuesIn(row, who)).size === 1 && where.length > 0;
  const pointsOf = (members) => {
    const all = [...groupBy(members, (row) => (alone ? "" : settingsIn(row, where)))];
    const every = Math.ceil(all.length / mostPoints);
    return all.filter(([, own], i) => i % every === 0 && own.some((row) => row.time));
  };
  const points = pointsOf(rows);
  if (points.length === 0 || (alone && rows.length > mostBars)) return [];

  const line = (row, content) => {
    const name = alone ? settingsIn(row, where) : valuesIn(row, who);
    const style = colour(colourOf(row) ?? 0);
    return html("div", { style }, html("span", { class: "name", title: row.id }, name), content);
  };
  const [speeds, samples] = [html("div", { class: "bars" }), html("div", { class: "bars" })];
  const measure = html("span", {});
  const names = points.map(([name]) => name);
  const everyPoint = pointsOf(bench.rows);
  const usual = everyPoint[tellingPoint(everyPoint)]?.[0];
  const chosen = () => chosenIn(bench, "point", names, usual);
  function draw() {
    const shown = points[chosen()][1].slice(0, 4 * mostBars);
    const timed = shown.filter((row) => row.time);
    const scale = barScale(timed, !alone);
    const [, longest] = extent(timed.map(scale.size));
    measure.textContent = scale.name;
    speeds.replaceChildren(...shown.map((row) => line(row, bar(bench, row, scale, longest))));
    samples.replaceChildren(...shown.map((row) => line(row, row.bins && histogram(row))));
  }
  draw();
  const menu = chooser(bench, "point", names, chosen(), draw);
  const caption = html("figcaption", {}, measure, menu && " at ", menu);
  return [
    html("figure", {}, caption, speeds),
    rows.some((row) => row.bins) &&
      html("figure", {}, html("figcaption", {}, "samples, each on its own scale"), samples),
  ];
}
