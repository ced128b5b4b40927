// A chart's points, for the mouse and the keyboard alike.

// Each point is {across, up, text, style, plain?, winner?}. A plain one has no dot, and the
// winner's is larger and lies over the rest. Returns the line of text in which they are read out,
// to go under the chart.
function addPoints(frame, points) {
  const place = (point) => ({ cx: frame.x.at(point.across), cy: frame.y.at(point.up) });
  const spot = (point) => Object.values(place(point)).map((at) => Math.round(at / 6));
  const ordered = points.toSorted((a, b) => a.across - b.across || a.up - b.up);
  const readout = html("p", { class: "readout", "aria-live": "polite" });
  const marker = svg("circle", { class: "marker", r: 6, tabindex: 0, role: "img" });
  let current = 0;

  function mark(index) {
    current = Math.min(Math.max(index, 0), ordered.length - 1);
    const { text } = ordered[current];
    filled(marker, { ...place(ordered[current]), "aria-label": text }, []);
    const hint = `point ${current + 1} of ${ordered.length}; arrow keys move`;
    readout.textContent = document.activeElement === marker ? `${text} (${hint})` : "";
  }
  function keydown(event) {
    const page = Math.ceil(ordered.length / 10);
    const steps = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };
    const jumps = { PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    const step = steps[event.key] ?? jumps[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    mark(current + step);
  }

  function addDot(point, lines, look) {
    const click = () => {
      marker.focus();
      mark(ordered.indexOf(point));
    };
    const attributes = { ...look, style: point.style, ...place(point), click };
    frame.picture.append(svg("circle", attributes, svg("title", {}, lines.join("\n"))));
  }

  // A dot names all the points that it covers, and stands for those of its own colour.
  const dotted = ordered.filter((point) => !point.plain && !point.winner);
  for (const pile of groupBy(dotted, (point) => String(spot(point))).values()) {
    const mostNamed = 8;
    const lines = pile.slice(0, mostNamed).map((point) => point.text);
    if (pile.length > mostNamed) lines.push(`and ${pile.length - mostNamed} more`);
    for (const [point] of groupBy(pile, (one) => one.style).values()) {
      addDot(point, lines, { class: "dot", r: 3.5 });
    }
  }
  const winner = points.find((point) => point.winner);
  if (winner) addDot(winner, [winner.text], { class: "dot winner", r: 6 });
  const refresh = () => mark(current);
  frame.picture.append(filled(marker, { keydown, focus: refresh, blur: refresh }, []));
  refresh();
  return readout;
}
