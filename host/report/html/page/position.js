// Where the reader is, kept with each entry of the history so that Back, Forward and a reload
// return there. The browser cannot do it, since the cards are built anew.
//
// An address always builds the same elements, so one is named by its path from the body. A button
// that shows more says in `data-opened` how many presses it has had.

function pathOf(element) {
  if (element === document.body) return [];
  const parent = element.parentElement;
  return [...pathOf(parent), [...parent.children].indexOf(element)];
}

const elementAt = (path) => path.reduce((parent, i) => parent?.children[i], document.body);

// Tab goes on from there, and a screen reader reads it.
function focusOn(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

function currentPosition() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const top = (element) => element.getBoundingClientRect().top;
  const blocks = all("header, section, figure, li, tr");
  const anchor = blocks.find((block) => top(block) >= 0) ?? blocks.at(-1);
  const buttons = all('[data-opened]:not([data-opened="0"])');
  const tables = all(".scrolls").filter((table) => table.scrollLeft > 0);
  return {
    anchor: [pathOf(anchor), top(anchor)],
    opened: buttons.map((button) => [pathOf(button), Number(button.dataset.opened)]),
    sideways: tables.map((table) => [pathOf(table), table.scrollLeft]),
    focus: pathOf(document.activeElement),
  };
}

// An element may be missing, if the file was replaced before a reload.
function restorePosition({ anchor: [anchorPath, top], opened, sideways, focus }) {
  // A button lies less deep than those that it builds.
  for (const [path, presses] of opened.toSorted(([a], [b]) => a.length - b.length)) {
    const button = elementAt(path);
    for (let done = Number(button?.dataset.opened); done < presses; ++done) button.click();
  }
  for (const [path, left] of sideways) elementAt(path)?.scrollTo(left, 0);
  const [anchor, focused] = [anchorPath, focus].map(elementAt);
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
  if (focused && focused !== document.body) focusOn(focused);
  else document.activeElement.blur();
}

const savePosition = () => history.replaceState(currentPosition(), "");

// Browsers limit how often the history may be written, so this waits for a pause.
function followPosition() {
  let timer = 0;
  function saveSoon() {
    clearTimeout(timer);
    timer = setTimeout(savePosition, 150);
  }
  history.scrollRestoration = "manual";
  for (const type of ["scroll", "click"]) addEventListener(type, saveSoon, { capture: true });
}
