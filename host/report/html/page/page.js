// The page: heading, what needs attention, the benches, searches, findings, the roofline and the
// machine.

function benchCard(bench, rows) {
  const { who } = keysOf(bench);
  const names = [
    ...groupBy(
      bench.rows.filter((row) => row.time),
      (row) => valuesIn(row, who),
    ).keys(),
  ];
  const colours = new Map(names.map((name, index) => [name, index]));
  const colourOf = (row) => colours.get(valuesIn(row, who));
  const figures = [sweepFigure(bench, rows, colourOf), ...barFigures(bench, rows, colourOf)];
  bench.element = sectionCard(bench, rows, figures.filter(Boolean));
  return filled(bench.element, { class: "bench" }, []);
}

const benchCards = html("div", { class: "cards" });
const otherCards = new Map();

function showMatches(query) {
  const words = wordsOf(query);
  const [benches, failures] = [matchingBenches(words), matchingFailures(words)];
  const card = ([owner, rows]) =>
    owner.failures ? failureCard(owner, rows, words) : benchCard(owner, rows);
  const list = html("div", {});
  const noun = failures.length > 0 ? "matches" : "benches";
  const more = inPages(list, [...benches, ...failures], 40, noun, card);
  filterCount.textContent = words.length > 0 ? matchCount(benches, failures) : "";
  const heading = filterCount.textContent && `${filterCount.textContent} “${query.trim()}”.`;
  benchCards.replaceChildren(heading && html("p", { class: "matches" }, heading), list, more);
  benchLinks.replaceChildren();
  filled(benchLinks, {}, benches.map(benchLink));
}

// The element that the address names, if the filter has left it on the page.
function targetElement() {
  const isCase = (row) => row.id === address.get("case");
  const bench =
    report.benches.find(({ rows }) => rows.some(isCase)) ??
    report.benches.find(({ title }) => title === address.get("bench"));
  if (!bench) return otherCards.get(address.get("section"));
  const card = built(bench, benchCards.lastChild);
  const rows = bench.rows.filter(isCase);
  const row = rows.find((one) => one.unexpected) ?? rows[0];
  return row ? built(row, card?.querySelector(".scrolls + .more")) : card;
}

// Goes to `position`, if the reader has been here before; or else to what the address names.
function showAddress({ rebuild = true, position = null, typing = false } = {}) {
  const query = address.get("filter") ?? "";
  if (filterBox.value !== query) filterBox.value = query;
  if (rebuild) showMatches(query);

  document.querySelector(".sought")?.classList.remove("sought");
  const named = targetElement();
  if (named?.isConnected) named.classList.add("sought");
  if (position) return restorePosition(position);
  const target = named?.isConnected ? named : benchCards.querySelector(".matches");
  if (!target) return scrollTo(0, 0);
  target.scrollIntoView({ block: target.tagName === "TR" ? "center" : "start", inline: "start" });
  if (!typing) focusOn(target);
}

// One entry in the history stands for a whole spell of typing.
function followFilter() {
  let timer = 0;
  let typed = null;
  filterBox.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      record({ ...NOWHERE, filter: filterBox.value }, { replace: typed === String(address) });
      typed = String(address);
      showAddress({ typing: true });
    }, 150);
  });
}

// Past the limit, the buttons that are left say on paper how much is missing.
function buildAllPages() {
  const mostRows = 20000;
  const next = () => document.querySelector(".more:not([hidden])");
  while (next() && document.querySelectorAll("tr").length < mostRows) next().click();
}

// The verdict leads to the failures that it counts.
function pageHeader(failedCases) {
  const [heading] = report.heading;
  const attributes = { class: `verdict ${toneOf(report.verdict)}` };
  const verdict = textOf(report.verdict);
  const filter = failedCases > 0 ? FAILED : searches.some(({ wrong }) => wrong) && "wrong result";
  return html(
    "header",
    {},
    html("h1", {}, heading.title),
    heading.items.map(([line]) => toned("p", line)),
    filter ? link({ filter }, attributes, verdict) : html("p", attributes, verdict),
  );
}

function showPage() {
  // The charts need its width.
  const [nav, main] = [html("nav", {}), html("main", {})];
  document.getElementById("plain").replaceWith(nav, main);

  const isUrgent = (section) => section.items?.some(([title]) => toneOf(title) === "bad");
  const summary = (urgent) =>
    report.summary
      .filter((section) => Boolean(isUrgent(section)) === urgent)
      .map((section) => [section.title, sectionCard(section)]);
  const card = (title, children) => [title, html("section", {}, html("h2", {}, title), children)];
  const listing = (section) => [
    html("h3", {}, section.title),
    ...table(section.columns, section.rows),
  ];
  const [before, after] = [summary(true), summary(false)];
  const tunings = searches.map((search) => [sectionName(search), searchCard(search)]);
  const rooflines = rooflineFigures();
  if (rooflines.length > 0) after.push(card("Roofline", rooflines));
  after.push(card("Machine", report.machine.flatMap(listing)));
  const cards = [...before, ...tunings, ...after];
  for (const [title, element] of cards.reverse()) otherCards.set(title, element);

  const rows = report.benches.flatMap((bench) => bench.rows);
  const failedCases = rows.filter((row) => row.failed || row.unexpected).length;
  const titlesOf = (some) => some.map(([title]) => title);
  const elementsOf = (some) => some.map(([, element]) => element);
  filled(nav, {}, sidebar(titlesOf(before), failedCases, titlesOf(after)));
  filled(main, {}, [
    pageHeader(failedCases),
    elementsOf(before),
    benchCards,
    elementsOf([...tunings, ...after]),
  ]);
  followPosition();
  showAddress({ position: history.state });
  followAddress(showAddress);
  followFilter();
  followWidth();
  addEventListener("beforeprint", buildAllPages);
}

showPage();
