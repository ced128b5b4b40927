// The configurations of a search that failed, each with its message.

// A compiler's message may run to pages, so it is cut to its first lines and one with each of the
// filter's words.
function failureMessage(row, words) {
  const firstLines = 3;
  const lines = report.messages[row.message];
  if (lines.length === 0) return null;
  const paragraphs = (some) => some.map((line) => toned("p", line));
  if (lines.length <= firstLines + 1) return paragraphs(lines);
  const found = words.map((word) => lines.findIndex((l) => textOf(l).toLowerCase().includes(word)));
  const excerpt = lines.filter((_, i) => i < firstLines || found.includes(i));
  const text = html("div", {}, paragraphs(excerpt));
  function show(open) {
    text.replaceChildren();
    filled(text, {}, paragraphs(open ? lines : excerpt));
    button.textContent = open ? "fewer lines" : offer;
  }
  const offer = `all ${lines.length} lines`;
  const button = toggle({}, offer, show);
  return [text, button];
}

function failureTable(search, rows, pageSize, words = []) {
  const remarksOf = (row) => failureMessage(row, words);
  return table(search.failures.columns, rows, { pageSize, remarksOf });
}

// All of them, for the search's own card.
function failureList(search) {
  const { rows } = search.failures;
  if (rows.length === 0) return null;
  const title = html("h3", {}, `Failed configurations (${rows.length})`);
  return html("div", { class: "failures" }, title, failureTable(search, rows, 10));
}

// Those that the filter keeps.
function failureCard(search, rows, words) {
  const facts = `${rows.length} of ${search.failures.rows.length} failed configurations`;
  const name = link({ section: sectionName(search) }, {}, sectionName(search));
  const title = html("h2", {}, name, " ", html("small", {}, facts));
  return html("section", { class: "failures" }, title, failureTable(search, rows, 20, words));
}
