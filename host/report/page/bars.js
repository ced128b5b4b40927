// The variants at one point of a bench, side by side: their speed, and the shape of their samples.

function histogram(row) {
  const [start, step, digits, caption] = row.bins;
  // Bins keep one width, so that a steady sample looks narrow.
  const [slots, height] = [40, 35];
  const first = (slots - digits.length) / 2;
  const bins = [...digits].map((digit, i) => `M${first + i},${height}v-${parseInt(digit, 36)}h.85V${height}z`);
  const median = first + Math.min(Math.max((row.time[0] - start) / step, 0), digits.length) - 0.075;
  const end = start + step * digits.length;
  const places = Math.min(Math.max(Math.ceil(Math.log10(end / (end - start))) + 2, 3), 6);
  return html(
    "div",
    { class: "distribution", title: `${textOf(caption)}; the line is the median` },
    html("span", {}, showDuration(Math.max(start, 0), places)),
    svg(
      "svg",
      { viewBox: `0 -4 ${slots} ${height + 4}`, preserveAspectRatio: "none", role: "img" },
      svg("path", { d: bins.join("") }),
      svg("line", { x1: median, x2: median, y1: -4, y2: height }),
    ),
    html("span", {}, showDuration(end, places)),
  );
}

function barLines(bench, rows, nameOf, colourOf) {
  const status = bench.columns.findIndex((column) => !column.key);
  const fastest = extent(rows.filter((row) => row.time).map((row) => row.time[0]))[0];
  return rows.map((row) => {
    const name = html("span", { class: "name", title: row.id }, nameOf(row));
    if (!row.time) return html("div", { class: "untimed" }, name, toned("span", row.cells[status]));
    const bar = html("i", { class: "bar", style: `width: ${(100 * fastest) / row.time[0]}%` });
    return html(
      "div",
      { style: colour(colourOf(row)) },
      name,
      html("span", { class: "track" }, bar),
      html("span", { class: "time" }, showDuration(row.time[0])),
      row.bins && histogram(row),
    );
  });
}

function barsFigure(bench, rows, colourOf) {
  const { where, who } = keysOf(bench);
  const [mostBars, mostPoints] = [16, 500];
  const alone = groupBy(rows, (row) => valuesIn(row, who)).size === 1 && where.length > 0;
  const nameOf = (row) => (alone ? settingsIn(row, where) : valuesIn(row, who));
  const timed = (members) => members.filter((row) => row.time).length;
  const all = [...groupBy(rows, (row) => (alone ? "" : settingsIn(row, where)))];
  const every = Math.ceil(all.length / mostPoints);
  const points = all.filter(([, members], i) => i % every === 0 && timed(members) > 0);
  if (points.length === 0 || (alone && rows.length > mostBars)) return null;

  const lines = html("div", { class: "bars" });
  const draw = (index) =>
    lines.replaceChildren(
      html("div", { class: "titles" }, html("span", {}, "longer is faster"), html("span", {}, "samples")),
      ...barLines(bench, points[index][1].slice(0, 4 * mostBars), nameOf, colourOf),
    );
  const fullest = extent(points.map(([, members]) => timed(members)))[1];
  const chosen = points.findLastIndex(([, members]) => timed(members) === fullest);
  draw(chosen);
  const menu = chooser("point", points.map(([name]) => name), chosen, draw);
  return html("figure", {}, html("figcaption", {}, "speed", menu && " at ", menu), lines);
}
