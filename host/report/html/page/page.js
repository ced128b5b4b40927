// The page: heading, what needs attention, the benches, findings, the roofline and the machine.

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

const filterBox = html("input", {
  type: "search",
  placeholder: "Filter cases",
  "aria-label": "Filter cases",
  autocomplete: "off",
});
const filterCount = html("p", { class: "count", role: "status" });
const benchCards = html("div", { class: "cards" });
const benchLinks = html("div", { class: "benches" });
const otherCards = new Map();

// A bench that has a surprise leads straight to it.
function benchLink([bench, rows]) {
  const surprise = rows.find((row) => row.unexpected);
  const tone = surprise ? "bad" : rows.some((row) => row.failed) ? "warning" : "plain";
  const attributes = { class: rows.length > 0 ? tone : "faint", title: bench.title };
  return link({ bench: bench.title, case: surprise?.id }, attributes, bench.title);
}

function showBenches(query) {
  const matching = matchingBenches(query);
  const list = html("div", {});
  const more = inPages(list, matching, 40, "benches", ([bench, rows]) => benchCard(bench, rows));
  filterCount.textContent = matchCount(query, matching);
  const heading = filterCount.textContent && `${filterCount.textContent} “${query.trim()}”.`;
  benchCards.replaceChildren(heading && html("p", { class: "matches" }, heading), list, more);
  benchLinks.replaceChildren();
  filled(benchLinks, {}, matching.map(benchLink));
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

function showAddress({ rebuild = true } = {}) {
  const query = address.get("filter") ?? "";
  if (filterBox.value !== query) filterBox.value = query;
  if (rebuild) showBenches(query);

  document.querySelector(".sought")?.classList.remove("sought");
  const target = targetElement();
  if (!target?.isConnected) return query.trim() ? benchCards.scrollIntoView() : scrollTo(0, 0);
  target.classList.add("sought");
  target.scrollIntoView({ block: target.tagName === "TR" ? "center" : "start", inline: "start" });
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
      showAddress();
    }, 150);
  });
}

// Past the limit, the buttons that are left say on paper how much is missing.
function buildAllPages() {
  const mostRows = 20000;
  const next = () => document.querySelector(".more:not([hidden])");
  while (next() && document.querySelectorAll("tr").length < mostRows) next().click();
}

function pageHeader(failures) {
  const [heading] = report.heading;
  const attributes = { class: `verdict ${toneOf(report.verdict)}` };
  const verdict = textOf(report.verdict);
  return html(
    "header",
    {},
    html("h1", {}, heading.title),
    heading.items.map(([line]) => toned("p", line)),
    failures > 0 ? link({ filter: FAILED }, attributes, verdict) : html("p", attributes, verdict),
  );
}

function showPage() {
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
  after.unshift(...(report.searches ?? []).map((search) => [search.title, searchCard(search)]));
  const rooflines = rooflineFigures();
  if (rooflines.length > 0) after.push(card("Roofline", rooflines));
  after.push(card("Machine", report.machine.flatMap(listing)));
  for (const [title, element] of [...before, ...after].reverse()) otherCards.set(title, element);

  const rows = report.benches.flatMap((bench) => bench.rows);
  const failures = rows.filter((row) => row.failed || row.unexpected).length;
  const linksTo = (cards, tone) =>
    cards.map(([title]) => link({ section: title }, { class: tone }, title));
  const links = html(
    "div",
    { class: "links" },
    linksTo(before, "bad"),
    failures > 0 && link({ filter: FAILED }, { class: "warning" }, `Failed cases (${failures})`),
    benchLinks,
    linksTo(after, "plain"),
  );
  const elementsOf = (cards) => cards.map(([, element]) => element);
  document
    .getElementById("plain")
    .replaceWith(
      html("nav", {}, filterBox, filterCount, links),
      html("main", {}, pageHeader(failures), elementsOf(before), benchCards, elementsOf(after)),
    );
  showAddress();
  followAddress(showAddress);
  followFilter();
  addEventListener("beforeprint", buildAllPages);
}

showPage();
