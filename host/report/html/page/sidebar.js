// The filter's box, and the links to the page's cards.

const filterBox = html("input", {
  type: "search",
  placeholder: "Filter cases",
  "aria-label": "Filter cases",
  autocomplete: "off",
});
const filterCount = html("p", { class: "count", role: "status" });
const benchLinks = html("div", { class: "benches" });

// Names are wrapped and never cut, since two may differ anywhere.
const breakable = (name) => name.split(/(?<=[/=_])/).flatMap((part) => [part, html("wbr", {})]);

// A bench that has a surprise leads straight to it.
function benchLink([bench, rows]) {
  const surprise = rows.find((row) => row.unexpected);
  const tone = surprise ? "bad" : rows.some((row) => row.failed) ? "warning" : "plain";
  const attributes = { class: rows.length > 0 ? tone : "faint", title: bench.title };
  return link({ bench: bench.title, case: surprise?.id }, attributes, breakable(bench.title));
}

function searchLink(search, name, kind) {
  const section = sectionName(search);
  return link({ section }, { class: kind, title: section }, breakable(name));
}

// A variant's searches stand under its name, each called by what sets it apart from the others.
function variantLinks([variant, own]) {
  if (own.length === 1) return [searchLink(own[0], sectionName(own[0]), "plain")];
  const points = own.map(({ id }) => id.slice(variant.length).split("/"));
  const differs = (part, i) => points.some((other) => other[i] !== part);
  const nameOf = (search, i) => (points[i].filter(differs).join(" ") + search.place).trim();
  return [
    html("p", { class: "variant" }, breakable(`Tuning ${variant}`)),
    ...own.map((search, i) => searchLink(search, nameOf(search, i) || search.id, "point")),
  ];
}

// `urgent` and `others` are the titles of the cards before the benches and after the searches.
function sidebar(urgent, failedCases, others) {
  const linksTo = (titles, tone) =>
    titles.map((title) => link({ section: title }, { class: tone }, title));
  const failures = (noun, count) =>
    count > 0 && link({ filter: FAILED }, { class: "warning" }, `Failed ${noun} (${count})`);
  const variants = [...groupBy(searches, ({ variant }) => variant)];
  const links = html(
    "div",
    { class: "links" },
    linksTo(urgent, "bad"),
    failures("cases", failedCases),
    failures("configurations", failedConfigurations),
    benchLinks,
    variants.length > 0 && html("div", { class: "searches" }, variants.flatMap(variantLinks)),
    linksTo(others, "plain"),
  );
  return [filterBox, filterCount, links];
}
