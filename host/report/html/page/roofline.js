// Each case that declares both bytes and FLOPs, under its GPU's ceilings. Those of the tensor cores
// are drawn for the types that some case uses.

function rooflineChart(model, cases) {
  const intensity = ({ row }) => row.flops / row.bytes;
  const rate = ({ row }) => row.flops / row.time[0];
  const used = new Set(["f32", "f64", ...cases.map(({ row }) => row.flopType)]);
  const roofs = groupBy([...used].filter((type) => model[type] > 0), (type) => model[type]);
  const types = [...roofs.values()].map(([first]) => first);
  const ridges = types.map((type) => model[type] / model.gbps);
  const across = [...cases.map(intensity), ...ridges.flatMap((ridge) => [ridge, 8 * ridge])];
  const [least] = extent(across);
  const up = [...cases.map(rate), least * model.gbps, ...types.map((type) => 1.5 * model[type])];
  const frame = plot(
    { values: [least / 1.5, ...across], title: "FLOPs for each byte", show: showNumber },
    { values: [least * model.gbps * 0.4, ...up], title: "GFLOP/s", show: showNumber },
    1040,
    400,
  );
  types.forEach((type, i) => {
    const start = Math.max(frame.x.least, frame.y.least / model.gbps);
    const roof = [
      [start, start * model.gbps],
      [ridges[i], model[type]],
      [frame.x.most, model[type]],
    ];
    const name = `${roofs.get(model[type]).join(" and ")}, ${showNumber(model[type] / 1000)} TFLOP/s`;
    frame.picture.append(ceiling(frame, roof, name, { nameBelow: type === "f64" }));
  });
  const plugins = [...new Set(cases.map(({ plugin }) => plugin))];
  const colours = new Map(plugins.map((name, index) => [name, index]));
  const point = (one) => ({
    across: intensity(one),
    up: rate(one),
    text: `${one.row.id}: ${showNumber(rate(one))} GFLOP/s, ${showNumber(intensity(one))} FLOP/B`,
    style: colour(colours.get(one.plugin)),
  });
  const readout = addPoints(frame, cases.map(point));
  const caption = `${model.name}; the slope is its memory's ${showNumber(model.gbps)} GB/s`;
  return [html("figcaption", {}, caption), frame.picture, legend([...colours]), readout];
}

function rooflineFigures() {
  const cases = report.benches.flatMap(({ plugin, rows }) =>
    rows.filter((row) => row.bytes && row.flops).map((row) => ({ plugin, row })),
  );
  return [...groupBy(cases, ({ row }) => report.models[row.model])]
    .filter(([model]) => model?.gbps > 0 && model.f32 > 0)
    .map(([model, members]) => chartFigure("roofline", () => rooflineChart(model, members)));
}
