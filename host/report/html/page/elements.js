// Builds the page. Strings only ever become text nodes, so none can act as markup.
const SVG_NAMESPACE = document.getElementById("prototype").namespaceURI;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);

const toned = (tag, index) => html(tag, { class: toneOf(index) }, textOf(index));

const COLOURS = 8;
const colour = (index) => `--colour: var(--series-${index % COLOURS})`;

function legend(entries) {
  const entry = ([name, index]) => html("span", { style: colour(index) }, name);
  return html("div", { class: "legend" }, entries.map(entry));
}

// One of a bench's menus; or plain text, where there is nothing to choose.
function chooser(bench, label, names, chosen, redraw) {
  if (names.length < 2) return names[0];
  function change(event) {
    const choice = names[event.target.selectedIndex];
    record({ ...NOWHERE, bench: bench.title, [`${bench.title}/${label}`]: choice });
    redraw();
  }
  const options = names.map((name) => html("option", {}, name));
  const menu = html("select", { "aria-label": label, autocomplete: "off", change }, options);
  menu.selectedIndex = chosen;
  return menu;
}

// A link within the page, which keeps the rest of the address.
function link(changes, attributes, ...children) {
  function click(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const rebuild = "filter" in changes && changes.filter !== address.get("filter");
    record({ ...NOWHERE, ...changes });
    showAddress({ rebuild });
  }
  const given = Object.entries(changes).filter(([, value]) => value);
  return html("a", { ...attributes, href: `#${new URLSearchParams(given)}`, click }, ...children);
}

// Appends the first members to `parent`, and returns a button that appends more. A large file
// stays quick because only what was asked for is ever built.
function inPages(parent, members, size, noun, build) {
  let [shown, pages] = [0, 0];
  const button = html("button", { class: "more", type: "button", click: showMore });
  function showMore() {
    const next = members.slice(shown, shown + Math.min(Math.max(size, shown), 10 * size));
    filled(parent, {}, next.flatMap((member, i) => build(member, shown + i)));
    shown += next.length;
    button.textContent = `Show more ${noun} (${shown} of ${members.length})`;
    button.hidden = shown === members.length;
    button.dataset.opened = pages++;
  }
  showMore();
  return button;
}

// A button that calls `show` with whether it is now open.
function toggle(attributes, name, show) {
  function click() {
    const open = button.dataset.opened !== "1";
    filled(button, { "aria-expanded": open, "data-opened": Number(open) }, []);
    show(open);
  }
  const own = { type: "button", "aria-expanded": false, "data-opened": 0, click };
  const button = html("button", { ...attributes, ...own }, name);
  return button;
}

// Builds further pages until a bench or a row has its element, and returns that.
function built(member, more) {
  while (!member.element?.isConnected && more && !more.hidden) more.click();
  return member.element;
}
