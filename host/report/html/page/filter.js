// Which cases the filter keeps: those for which the page shows every word typed.

const FAILED = "failed";
const findingWord = (code) => `[${code}]`;

// A heading's baseline is left out, or its name would match every variant.
function searchedText(bench, row) {
  const facts = bench.facts.split("; ").filter((fact) => !fact.startsWith("baseline "));
  const cell = (index, i) =>
    bench.columns[i].key ? `${bench.columns[i].title}=${textOf(index)}` : textOf(index);
  const findings = row.findings ?? [];
  return [
    row.id,
    ...facts,
    ...row.cells.map(cell),
    ...(row.remarks ?? []).map(textOf),
    ...findings.flatMap((code, i) => [findingWord(textOf(code)), textOf(row.items[i][0])]),
    row.failed || row.unexpected ? FAILED : "",
  ]
    .join("\n")
    .toLowerCase();
}

// Each bench that has a match, with its matching rows.
function matchingBenches(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return report.benches.map((bench) => [bench, bench.rows]);
  const matches = (bench) => (row) => {
    row.searched ??= searchedText(bench, row);
    return words.every((word) => row.searched.includes(word));
  };
  const benches = report.benches.map((bench) => [bench, bench.rows.filter(matches(bench))]);
  return benches.filter(([, rows]) => rows.length > 0);
}

function matchCount(query, matching) {
  if (!query.trim()) return "";
  const found = matching.reduce((sum, [, rows]) => sum + rows.length, 0);
  const all = report.benches.reduce((sum, bench) => sum + bench.rows.length, 0);
  return `${found} of ${all} cases match`;
}
