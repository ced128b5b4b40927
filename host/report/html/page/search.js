// A tuning's search: how it converged, what each tunable did to the time, and what failed.

const showSetting = (name, value) => name + (value === null ? " unset" : `=${textOf(value)}`);

function convergenceChart(search, trials) {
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
  function point({ number, time, values }) {
    const winner = number === search.winner;
    const settings = search.tunables.flatMap((name, i) =>
      values[i] === null ? [] : showSetting(name, values[i]),
    );
    const trial = `${winner ? "The winner, trial" : "Trial"} ${number}`;
    const text = `${trial}, ${settings.join(" ")}: ${showDuration(time)}`;
    return { across: number, up: time, text, winner, style: colour(winner ? 1 : 7) };
  }
  const points = trials.map(point);
  const line = svg("polyline", { points: frame.path(steps) });
  const readout = addPoints(frame, points);
  // The line shows over a crowd of dots, but not over the winner's.
  frame.picture.insertBefore(
    svg("g", { class: "curve", style: colour(0) }, line),
    frame.picture.querySelector(".winner, .marker"),
  );
  const keys = [
    ["a trial that passed", 7],
    ["the best so far", 0],
  ];
  if (points.some(({ winner }) => winner)) keys.push([`the winner, trial ${search.winner}`, 1]);
  return [html("figcaption", {}, "Convergence"), frame.picture, legend(keys), readout];
}

function alwaysFailedMark(search, name, { value, count }) {
  const text = `always failed (${count} tried)`;
  const attributes = { class: "untimed bad" };
  if (value === null) return html("span", attributes, text);
  return link({ filter: `${search.id} ${showSetting(name, value)}` }, attributes, text);
}

// A search tries good values most, so a mean would say more of the search than of the value.
function effectFigure(search, index, trials) {
  const mostBars = 16;
  const name = search.tunables[index];
  const bests = [...groupBy(trials, ({ values }) => values[index])]
    .map(([value, own]) => ({ value, count: own.length, time: extent(own.map(({ time }) => time))[0] }))
    .sort((a, b) => a.time - b.time)
    .slice(0, mostBars);
  const failed = search.alwaysFailed
    .filter(([tunable]) => tunable === name)
    .map(([, value, count]) => ({ value, count }));
  if (bests.length + failed.length < 2) return null;
  const [{ time: least }] = bests;
  const bar = ({ count, time }) => [
    html(
      "span",
      { class: "track", title: `the best of ${count}` },
      html("i", { class: "bar", style: `width: ${(100 * least) / time}%` }),
    ),
    html("span", { class: "strong" }, showDuration(time)),
  ];
  const line = (one) =>
    html(
      "div",
      {},
      html("span", { class: "name" }, showSetting(name, one.value)),
      one.time ? bar(one) : alwaysFailedMark(search, name, one),
    );
  const shown = ({ value }) => (value === null ? "" : textOf(value));
  const inOrder = (a, b) => shown(a) - shown(b) || shown(a).localeCompare(shown(b));
  failed.sort(inOrder);
  const first = [...bests, ...failed.slice(0, mostBars)].sort(inOrder);
  const bars = html("div", { class: "bars" });
  const more = inPages(bars, [...first, ...failed.slice(mostBars)], first.length, "values", line);
  return html(
    "figure",
    { class: "effect" },
    html("figcaption", {}, `Effect of ${name}: the best with each value (longer is faster)`),
    bars,
    more,
  );
}

function searchFigures(search) {
  const trials = search.trials
    .map(([time, ...values], i) => ({ number: i + 1, time, values }))
    .filter(({ time }) => time);
  if (trials.length === 0) return null;
  const convergence = chartFigure("convergence", () => convergenceChart(search, trials));
  const effects = search.tunables.map((_, i) => effectFigure(search, i, trials));
  return html("div", { class: "figures" }, convergence, effects);
}

const searchCard = (search) =>
  filled(sectionCard(search), { class: "search" }, [searchFigures(search), failureList(search)]);
