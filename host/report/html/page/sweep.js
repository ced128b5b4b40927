// Curves of a bench's times or rates against a numeric parameter.

// What can go on the vertical axis. `of` gives a row's [value, low, high], if it has one.
function measuresOf(bench) {
  const rows = bench.rows.filter((row) => row.time);
  const rate = (name, work, peak) => ({
    name,
    unit: name,
    show: showNumber,
    of: (row) => row[work] && row.time.map((nanoseconds) => row[work] / nanoseconds),
    peak: (row) => report.models[row.model]?.[peak(row)],
  });
  const metric = (name) => ({
    name,
    unit: bench.units[name] || name,
    show: showNumber,
    of: (row) => Number.isFinite(row.metrics?.[name]) && Array(3).fill(row.metrics[name]),
  });
  const metrics = new Set(rows.flatMap((row) => Object.keys(row.metrics ?? {})));
  const rates = [
    rate("GB/s", "bytes", () => "gbps"),
    rate("GFLOP/s", "flops", (row) => row.flopType),
  ];
  const share = (measure) =>
    extent(rows.map((row) => measure.of(row)?.[0] / measure.peak(row) || 0))[1];
  rates.sort((a, b) => share(b) - share(a));
  const time = { name: "time", show: showDuration, of: (row) => row.time };
  // A rate leads only where it comes within sight of its peak.
  const [leading, trailing] = share(rates[0]) > 0.05 ? [rates, []] : [[], rates];
  return [...leading, time, ...trailing, ...[...metrics].map(metric)].filter((measure) =>
    rows.some(measure.of),
  );
}

// The ways to draw a bench: along each numeric column, for each setting of the others.
function sweepsOf(bench, rows) {
  const { where, who } = keysOf(bench);
  const count = (columns) => groupBy(rows, (row) => valuesIn(row, columns)).size;
  const numeric = where.filter((c) => rows.every((row) => Number.isFinite(row.numbers[c.title])));
  const sweeps = numeric.map((along) => {
    const steps = count([along]);
    // A parameter that only follows this one, as in a list of points, splits nothing.
    const others = where.filter((column) => count([along, column]) > steps);
    const followers = where.filter((column) => column !== along && !others.includes(column));
    const together = count([...who, ...others]) <= COLOURS;
    const facets = [...groupBy(rows, (row) => (together ? "" : settingsIn(row, others)))];
    const points = extent(
      facets.flatMap(([, members]) =>
        [...groupBy(members, (row) => valuesIn(row, [...who, ...others])).values()].map(
          (curve) => curve.length,
        ),
      ),
    )[1];
    return { along, followers, who, others: together ? others : [], facets, points };
  });
  return sweeps.filter((sweep) => sweep.points >= 3).sort((a, b) => b.points - a.points);
}

// Of the rows that share a column of pixels, only the lowest and the highest can be seen.
function thinned(frame, rows, across, measure) {
  const columns = groupBy(rows, (row) => Math.round(frame.x.at(across(row))));
  return [...columns.values()].flatMap((members) => {
    const values = members.map((row) => measure.of(row)[0]);
    const ends = extent(values).map((value) => values.indexOf(value));
    return members.filter((_, i) => ends.includes(i));
  });
}

const MOST_DOTS = 64; // on one curve

function curve(frame, all, across, measure, index) {
  const rows = thinned(frame, all, across, measure);
  const line = (part) => rows.map((row) => [across(row), measure.of(row)[part]]);
  const ends = (row) => [1, 2].map((part) => [across(row), measure.of(row)[part]]);
  const whisker = (row) => svg("polyline", { points: frame.path(ends(row)) });
  return svg(
    "g",
    { class: "curve", style: colour(index) },
    svg("polygon", { class: "interval", points: frame.path([...line(1), ...line(2).reverse()]) }),
    svg("polyline", { points: frame.path(line(0)) }),
    all.length <= MOST_DOTS && rows.map(whisker),
  );
}

// The least time that the memory allows, where that is in view. Curves share a line only if they
// move the same bytes; otherwise each has its own, in its colour.
function timesAtPeak(frame, curves, across) {
  const least = (row) => row.bytes / report.models[row.model]?.gbps;
  const inView = (row) => least(row) >= frame.y.least && least(row) <= frame.y.most;
  const draw = (rows, name, style) => {
    const every = Math.ceil(rows.length / 200);
    const points = rows.filter((_, i) => i % every === 0).map((row) => [across(row), least(row)]);
    return points.length > 1 && ceiling(frame, points, name, { nameBelow: true, style });
  };
  const bounded = curves.flatMap(({ rows }) => rows).filter((row) => Number.isFinite(least(row)));
  const sizes = [...groupBy(bounded, across)].sort(([a], [b]) => a - b).map(([, rows]) => rows);
  if (sizes.every((rows) => rows.every((row) => least(row) === least(rows[0])))) {
    return [draw(sizes.map(([row]) => row).filter(inView), "at peak bandwidth", "")];
  }
  const alike = groupBy(curves, ({ rows }) => String(rows.map(least)));
  return [...alike.values()].map((group) => {
    const name = `${group.map((one) => one.name.trim()).join(", ")} at peak`;
    return draw(group[0].rows.filter(inView), name, `--limit: var(--colour); ${group[0].style}`);
  });
}

function sweepChart(sweep, members, measure, colourOf) {
  const across = (row) => row.numbers[sweep.along.title];
  const rows = members.filter((row) => measure.of(row) && measure.of(row).every(Number.isFinite));
  if (rows.length === 0) return [html("p", { class: "faint" }, "These cases have no such figure.")];
  rows.sort((a, b) => across(a) - across(b));
  const peaks = [...new Set(rows.map((row) => measure.peak?.(row)))].filter((peak) => peak > 0);
  const sizes = rows.map(across);
  const base = sizes.every((size) => size % 1024 === 0 || Number.isInteger(Math.log2(size)))
    ? 2
    : 10;
  const headroom = peaks.map((peak) => 1.2 * peak);
  const frame = plot(
    { values: sizes, title: sweep.along.title, show: showCount, base },
    { values: [...rows.flatMap(measure.of), ...headroom], title: measure.name, show: measure.show },
    520,
    320,
  );
  const nameOf = (row) => `${valuesIn(row, sweep.who)} ${settingsIn(row, sweep.others)}`;
  const curves = [...groupBy(rows, nameOf)].slice(0, 3 * COLOURS).map(([name, line], i) => {
    const index = sweep.others.length > 0 ? i : colourOf(line[0]);
    frame.picture.append(curve(frame, line, across, measure, index));
    return { name, rows: line, index, style: colour(index) };
  });
  for (const peak of peaks) {
    const ends = [frame.x.least, frame.x.most].map((size) => [size, peak]);
    const name = ` peak, ${showNumber(peak)} ${measure.name}`;
    frame.picture.append(ceiling(frame, ends, name, { nameOnLeft: true }));
  }
  if (measure.name === "time") filled(frame.picture, {}, timesAtPeak(frame, curves, across));
  const points = curves.flatMap(({ rows: line, style }) =>
    line.map((row) => {
      const [up] = measure.of(row);
      const text = `${row.id}: ${measure.show(up)} ${measure.unit ?? ""}`.trim();
      return { across: across(row), up, text, style, plain: line.length > MOST_DOTS };
    }),
  );
  const readout = addPoints(frame, points);
  return [frame.picture, legend(curves.map(({ name, index }) => [name, index])), readout];
}

function sweepFigure(bench, shownRows, colourOf) {
  const rows = shownRows.filter((row) => row.time);
  const sweeps = sweepsOf(bench, rows);
  if (sweeps.length === 0) return null;
  const measures = measuresOf(bench).filter((measure) => rows.some(measure.of));
  const figure = html("figure", { class: "sweep", redraw: draw });
  // The member that the address chooses, and the menu that chooses another.
  function choose(label, members, nameOf) {
    const names = members.map(nameOf);
    const chosen = chosenIn(bench, label, names);
    return [members[chosen], chooser(bench, label, names, chosen, draw)];
  }
  function draw() {
    const focus = figure.contains(document.activeElement) && document.activeElement.ariaLabel;
    const [measure, measureMenu] = choose("measure", measures, ({ name }) => name);
    const [sweep, sweepMenu] = choose("parameter", sweeps, ({ along }) => along.title);
    const [facet, facetMenu] = choose("setting", sweep.facets.slice(0, 1000), ([name]) => name);
    const caption = html(
      "figcaption",
      {},
      measureMenu,
      " against ",
      sweepMenu,
      sweep.followers.length > 0 && ` (with ${sweep.followers.map((c) => c.title).join(", ")})`,
      sweep.facets.length > 1 && " at ",
      facetMenu,
    );
    figure.replaceChildren(caption, ...sweepChart(sweep, facet[1], measure, colourOf));
    [...caption.children].find((child) => child.ariaLabel === focus)?.focus();
  }
  draw();
  return figure;
}
