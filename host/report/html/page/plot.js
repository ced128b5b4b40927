// Axes and grid for the sweep curves and the roofline.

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

// `across` and `up` are each {values, title, show, base?}.
function plot(across, up, width, height) {
  const [left, right, top, bottom] = [64, width - 22, 10, height - 40];
  const x = axis(across.values, left, right, across.base ?? 10);
  const y = axis(up.values, bottom, top, 10);
  const label = (attributes, text) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const grid = (x1, y1, x2, y2) => svg("line", { class: "grid", x1, y1, x2, y2 });
  const picture = svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "group" },
    x.ticks.flatMap((tick) => [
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
