// Which cases and failed configurations the filter keeps: those for which the page shows every word
// typed.

const FAILED = "failed";
const findingWord = (code) => `[${code}]`;
const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);
const countRows = (tables) => tables.reduce((sum, { rows }) => sum + rows.length, 0);
const failedConfigurations = countRows(searches.map(({ failures }) => failures));

const searchedCells = (columns, row) =>
  row.cells.map((cell, i) => (columns[i].key ? `${columns[i].title}=` : "") + textOf(cell));

// A heading's baseline is left out, or its name would match every variant.
function searchedText(bench, row) {
  const facts = bench.facts.split("; ").filter((fact) => !fact.startsWith("baseline "));
  const findings = row.findings ?? [];
  return [
    row.id,
    ...facts,
    ...searchedCells(bench.columns, row),
    ...(row.remarks ?? []).map(textOf),
    ...findings.flatMap((code, i) => [findingWord(textOf(code)), textOf(row.items[i][0])]),
    row.failed || row.unexpected ? FAILED : "",
  ]
    .join("\n")
    .toLowerCase();
}

// Each bench that has a match, with its matching rows.
function matchingBenches(words) {
  if (words.length === 0) return report.benches.map((bench) => [bench, bench.rows]);
  const matches = (bench) => (row) => {
    row.searched ??= searchedText(bench, row);
    return words.every((word) => row.searched.includes(word));
  };
  const benches = report.benches.map((bench) => [bench, bench.rows.filter(matches(bench))]);
  return benches.filter(([, rows]) => rows.length > 0);
}

const searchedParts = (search, row) =>
  (row.parts ??= [
    ...search.id.split("/"),
    search.place,
    ...searchedCells(search.failures.columns, row),
  ].map((part) => part.toLowerCase()));

// Whether some trial has this number or this setting.
function namesATrial(word) {
  const hasSetting = ({ tunables, trials }) =>
    tunables.some(
      (name, i) =>
        word.startsWith(`${name.toLowerCase()}=`) &&
        trials.some((trial) => showSetting(name, trial[i + 1]).toLowerCase() === word),
    );
  return /^trial=\d+$/.test(word) || searches.some(hasSetting);
}

// A setting has to match whole, or `BX=16` could not be found among thousands with `BX=160`. Lines
// are shared between messages, so each is searched once.
function failureTest(word) {
  if (word === FAILED) return () => true;
  if (namesATrial(word)) return (search, row) => searchedParts(search, row).includes(word);
  const inText = report.texts.map((_, index) => textOf(index).toLowerCase().includes(word));
  const inMessage = report.messages.map((lines) => lines.some((line) => inText[line]));
  return (search, row) =>
    inMessage[row.message] || searchedParts(search, row).join("/").includes(word);
}

// Each search that has a match, with its matching failures.
function matchingFailures(words) {
  if (words.length === 0 || failedConfigurations === 0) return [];
  const tests = words.map(failureTest);
  const matching = (search) =>
    search.failures.rows.filter((row) => tests.every((test) => test(search, row)));
  return searches.map((search) => [search, matching(search)]).filter(([, rows]) => rows.length > 0);
}

function matchCount(benches, failures) {
  const found = (matching) => matching.reduce((sum, [, rows]) => sum + rows.length, 0);
  const cases = `${found(benches)} of ${countRows(report.benches)} cases`;
  if (failedConfigurations === 0) return `${cases} match`;
  return `${cases} and ${found(failures)} of ${failedConfigurations} failed configurations match`;
}
