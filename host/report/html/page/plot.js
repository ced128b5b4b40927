// Axes and grid for the sweep curves, the roofline and a search's convergence.

function steppedTicks(least, most) {
  const rough = (most - least) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(least / step);
  return Array.from({ length: Math.floor(most / step) - first + 1 }, (_, i) => (first + i) * step);
}

function logTicks(least, most, base) {
  const first = Math.floor(Math.log(least) / Math.log(base));
  const last = Math.ceil(Math.log(most) / Math.log(base));
  const every = Math.ceil((last - first) / 10);
  const factors = base === 10 && last - first <= 3 ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(first / every) * every; power <= last; power += every) {
    ticks.push(...factors.map((factor) => factor * base ** power));
  }
  const inside = ticks.filter((tick) => tick >= least && tick <= most);
  return inside.length >= 3 ? inside : steppedTicks(least, most);
}

// Logarithmic, unless some value is not positive.
function axis(values, from, to, base) {
  const [least, most] = extent(values);
  const log = least > 0;
  const [forward, back] = log ? [Math.log, Math.exp] : [Number, Number];
  const span = forward(most) - forward(least);
  const pad = Math.max(0.05 * span, log ? 0.05 : 0) || 1;
  const [low, high] = [forward(least) - pad, forward(most) + pad];
  return {
    at: (value) => (from + ((forward(value) - low) / (high - low)) * (to - from)).toFixed(1),
    ticks: log ? logTicks(back(low), back(high), base) : steppedTicks(low, high),
    least: back(low),
    most: back(high),
  };
}

// Every tick, or every second or third, so that their labels do not run together.
function spacedTicks({ ticks, at }, show) {
  const [letter, gap] = [6.5, 6];
  const room = (a, b) => ((show(a).length + show(b).length) * letter) / 2 + gap;
  for (let every = 1; ; ++every) {
    const kept = ticks.filter((_, i) => i % every === 0);
    const fits = (tick, i) => i === 0 || at(tick) - at(kept[i - 1]) >= room(kept[i - 1], tick);
    if (kept.every(fits)) return kept;
  }
}

// A chart that was scaled down to fit would shrink its labels too. So it is drawn no wider than a
// card, and again when the window's width changes.
function widthInCard() {
  const [leastWidth, cardEdges] = [240, 30];
  return Math.max(document.querySelector("main").clientWidth - cardEdges, leastWidth);
}

// `contents` makes the figure's children, each time that it is drawn.
function chartFigure(name, contents) {
  const redraw = () => figure.replaceChildren(...contents());
  const figure = html("figure", { class: name, redraw }, contents());
  return figure;
}

function followWidth() {
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth === width) return;
    width = innerWidth;
    const room = widthInCard();
    for (const picture of document.querySelectorAll(".plot")) {
      if (picture.viewBox.baseVal.width === Math.min(picture.dataset.widest, room)) continue;
      picture.parentElement.dispatchEvent(new Event("redraw"));
    }
  });
}

// `across` and `up` are each {values, title, show, base?}.
function plot(across, up, widest, height) {
  const width = Math.min(widest, widthInCard());
  const [left, right, top, bottom] = [64, width - 22, 10, height - 40];
  const x = axis(across.values, left, right, across.base ?? 10);
  const y = axis(up.values, bottom, top, 10);
  const label = (attributes, text) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const grid = (x1, y1, x2, y2) => svg("line", { class: "grid", x1, y1, x2, y2 });
  const picture = svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "group", "data-widest": widest },
    spacedTicks(x, across.show).flatMap((tick) => [
      grid(x.at(tick), top, x.at(tick), bottom),
      label({ x: x.at(tick), y: bottom + 16 }, across.show(tick)),
    ]),
    y.ticks.flatMap((tick) => [
      grid(left, y.at(tick), right, y.at(tick)),
      label({ x: left - 6, y: y.at(tick), dy: 4, "text-anchor": "end" }, up.show(tick)),
    ]),
    label({ x: (left + right) / 2, y: height - 4 }, across.title),
    label({ transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` }, up.title),
  );
  picture.setAttribute("aria-label", `${up.title} against ${across.title}`);
  const path = (points) => points.map(([a, b]) => `${x.at(a)},${y.at(b)}`).join(" ");
  return { picture, x, y, path };
}

// A dashed limit, named above its right end unless the options say otherwise.
function ceiling(frame, points, name, { nameOnLeft = false, nameBelow = false, style = "" } = {}) {
  const [across, up] = points.at(nameOnLeft ? 0 : -1);
  const place = { x: frame.x.at(across), y: frame.y.at(up), dy: nameBelow ? 13 : -5 };
  return svg(
    "g",
    { class: "ceiling", style },
    svg("polyline", { points: frame.path(points) }),
    svg("text", { ...place, "text-anchor": nameOnLeft ? "start" : "end" }, name),
  );
}
