// A tuning's search: how it converged, and what each tunable did to the time.

function convergenceFigure(search, trials) {
  const steps = [];
  for (const { number, time } of trials) {
    const best = steps.at(-1)?.[1];
    if (best <= time) continue;
    if (best) steps.push([number, best]);
    steps.push([number, time]);
  }
  steps.push([search.trials.length, steps.at(-1)[1]]);
  const frame = plot(
    { values: [1, Math.max(search.trials.length, 10)], title: "configurations tried", show: showCount },
    { values: trials.map(({ time }) => time), title: "time", show: showDuration },
    520,
    300,
  );
  const point = ({ number, time, values }) => ({
    across: number,
    up: time,
    text: `${values.map((value, i) => `${search.tunables[i]}=${textOf(value)}`).join(" ")}: ${showDuration(time)}`,
    style: colour(7),
  });
  const readout = addPoints(frame, trials.map(point));
  const line = svg("polyline", { points: frame.path(steps) });
  frame.picture.append(svg("g", { class: "curve", style: colour(0) }, line));
  return html(
    "figure",
    { class: "convergence" },
    html("figcaption", {}, "Convergence: each trial that passed, and the best so far"),
    frame.picture,
    readout,
  );
}

// A search tries good values most, so a mean would say more of the search than of the value.
function effectFigure(name, index, trials) {
  const mostBars = 16;
  const bests = [...groupBy(trials, ({ values }) => textOf(values[index]))]
    .map(([value, own]) => ({ value, count: own.length, time: extent(own.map(({ time }) => time))[0] }))
    .sort((a, b) => a.time - b.time)
    .slice(0, mostBars);
  if (bests.length < 2) return null;
  const [{ time: least }] = bests;
  bests.sort((a, b) => a.value - b.value || a.value.localeCompare(b.value));
  const bar = ({ value, count, time }) =>
    html(
      "div",
      {},
      html("span", { class: "name" }, `${name}=${value}`),
      html(
        "span",
        { class: "track", title: `the best of ${count}` },
        html("i", { class: "bar", style: `width: ${(100 * least) / time}%` }),
      ),
      html("span", { class: "strong" }, showDuration(time)),
    );
  return html(
    "figure",
    { class: "effect" },
    html("figcaption", {}, `Effect of ${name}: the best with each value (longer is faster)`),
    html("div", { class: "bars" }, bests.map(bar)),
  );
}

function searchCard(search) {
  const trials = search.trials
    .map(([time, ...values], i) => ({ number: i + 1, time, values }))
    .filter(({ time, values }) => time && values.length === search.tunables.length);
  const card = sectionCard(search);
  if (trials.length === 0) return card;
  const effects = search.tunables.map((name, i) => effectFigure(name, i, trials));
  return filled(card, {}, [html("div", { class: "figures" }, convergenceFigure(search, trials), effects)]);
}
