// The page's state, kept in its address so that links, reloading and history all work:
//
//   #filter=WORDS&bench=NAME&NAME/MENU=CHOICE; `case` or `section` may stand in for `bench`
const inAddress = () => new URLSearchParams(location.hash.slice(1));
let address = inAddress();

const NOWHERE = { bench: null, case: null, section: null };

// Records what the page is about to do. An empty value removes its key.
function record(changes, { replace = false } = {}) {
  savePosition();
  for (const [key, value] of Object.entries(changes)) {
    if (value) address.set(key, value);
    else address.delete(key);
  }
  if (String(address) === String(inAddress())) return;
  if (replace) location.replace(`${location.href.split("#")[0]}#${address}`);
  else location.hash = address;
}

// Calls `show` when anything but `record` moves through the history. An entry that `record` has
// just made has no position yet.
function followAddress(show) {
  addEventListener("popstate", ({ state }) => {
    if (!state && String(address) === String(inAddress())) return;
    address = inAddress();
    show({ position: state });
  });
}

// The place among `names` of a menu's choice. A choice that the filter has hidden is not forgotten.
function chosenIn(bench, menu, names, usual = names[0]) {
  const places = [address.get(`${bench.title}/${menu}`), usual].map((name) => names.indexOf(name));
  return places.find((place) => place >= 0) ?? 0;
}
