// Tables and lists, as the report's sections hold them.

function itemLink(target, title) {
  if (target?.case) return link({ filter: null, case: target.case }, {}, title);
  return target?.finding ? link({ filter: findingWord(target.finding) }, {}, title) : title;
}

function itemList(items, links = []) {
  const list = html("ul", { class: "items" });
  const entry = ([title, ...lines], i) =>
    html(
      "li",
      { class: `on-${toneOf(title)}` },
      itemLink(links[i], toned("b", title)),
      lines.map((line) => toned("p", line)),
    );
  return [list, inPages(list, items, 30, "entries", entry)];
}

// Its contents stay in view while a wide table scrolls.
function spanningRow(columns, name, ...children) {
  const pinned = html("div", { class: "pinned" }, ...children);
  return html("tr", { class: name }, html("td", { colspan: columns.length + 1 }, pinned));
}

// Opens and closes a case's findings, kernels and samples.
function detailsButton(columns, row) {
  let details = null;
  function show(open) {
    const samples = row.bins && histogram(row);
    details ??= spanningRow(
      columns,
      "details",
      html("code", {}, row.id),
      samples,
      ...itemList(row.items ?? []),
    );
    if (open) button.closest("tr").after(details);
    else details.remove();
  }
  const count = row.findings?.length;
  const name = count ? `${count} finding${count > 1 ? "s" : ""}` : "details";
  const button = toggle(count ? { class: "has-findings" } : {}, name, show);
  return button;
}

const wholeRemarks = (row) => row.remarks?.map((remark) => toned("p", remark));

function tableRows(columns, row, remarks) {
  const cell = (index, i) =>
    html("td", { class: `${toneOf(index)} ${columns[i].right ? "right" : ""}` }, textOf(index));
  const opener = (row.bins || row.items) && detailsButton(columns, row);
  const cells = [...row.cells.map(cell), html("td", { class: "opener" }, opener)];
  row.element = html("tr", { class: row.starts ? "starts" : "" }, cells);
  return [row.element, remarks && spanningRow(columns, "remarks", remarks)];
}

function table(columns, rows, { pageSize = 50, remarksOf = wholeRemarks } = {}) {
  if (rows.length === 0) return [];
  const title = (column) => html("th", { class: column.right ? "right" : "" }, column.title);
  const head = html("thead", {}, html("tr", {}, columns.map(title), html("td", {})));
  const body = html("tbody", {});
  const build = (row) => tableRows(columns, row, remarksOf(row));
  const more = inPages(body, rows, pageSize, "rows", build);
  return [html("div", { class: "scrolls" }, html("table", {}, head, body)), more];
}

function sectionCard(section, rows = section.rows, figures = []) {
  return html(
    "section",
    {},
    html("h2", {}, section.title, " ", html("small", {}, section.facts)),
    section.note && html("p", { class: "note" }, section.note),
    figures.length > 0 && html("div", { class: "figures" }, figures),
    section.items && itemList(section.items, section.links),
    table(section.columns, rows),
    section.footnotes.map((footnote) => html("p", { class: "footnote" }, textOf(footnote))),
  );
}
