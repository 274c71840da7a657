// Keeps the page up to date, says when it is not, shows times in the reader's zone, and searches the subnet.
const REFRESH_MS = 5000;
const PATIENCE_MS = 10000;
const MOST_FOUND = 100;

const root = document.documentElement;
const search = document.querySelector("input");

// Times

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "long", hour12: false });

/** @param {number} milliseconds */
function distance(milliseconds) {
  const minutes = Math.round(Math.abs(milliseconds) / 60000);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return "just now";
  const age = hours >= 48 ? `${Math.floor(hours / 24)}d` : `${hours ? `${hours}h` : ""}${minutes % 60}m`;
  return milliseconds > 0 ? `${age} ago` : `in ${age}`;
}

/** @param {Document} page */
function showTimes(page) {
  for (const element of page.querySelectorAll("time")) {
    const time = new Date(element.dateTime);
    const day = time.toDateString() === new Date().toDateString() ? "" : `${time.toLocaleDateString("sv")} `;
    const text = `${day}${clock.format(time)} (${distance(Date.now() - time.getTime())})`;
    if (element.textContent !== text) element.textContent = text;
  }
}

// Search

/** @param {string} id */
function rowsOf(id) {
  const rows = document.querySelector(`#${id} tbody`)?.querySelectorAll("tr") ?? [];
  return [...rows].map((row) => ({ row, cells: [...row.cells].map((cell) => cell.textContent.toLowerCase()) }));
}

/** @type {{ nodes: ReturnType<typeof rowsOf>, cables: ReturnType<typeof rowsOf> } | undefined} */
let directory;

/**
 * The rows that have every word. Those in which no word runs on come first: gpu2 before gpu20.
 * @param {ReturnType<typeof rowsOf>} rows
 * @param {string} query
 */
function matching(rows, query) {
  const words = query.split(/\s+/);
  const found = rows.filter(({ cells }) => words.every((word) => cells.some((cell) => cell.includes(word))));
  const whole = new RegExp(`(?<![a-z0-9])${query.replace(/[^a-z0-9]/g, "\\$&")}(?![a-z0-9])`);
  return [...new Set([...found.filter(({ cells }) => cells.some((cell) => whole.test(cell))), ...found])];
}

/**
 * @param {string} id
 * @param {ReturnType<typeof rowsOf>} rows
 */
function listing(id, rows) {
  const head = document.querySelector(`#${id} thead`);
  const title = document.createElement("h2");
  const cut = rows.length > MOST_FOUND ? `, of which the first ${MOST_FOUND} are shown` : "";
  title.textContent = `Matching ${id}: ${rows.length}${cut}`;
  if (!head || rows.length === 0) return [title];
  const table = document.createElement("table");
  table.append(head.cloneNode(true));
  table.createTBody().append(...rows.slice(0, MOST_FOUND).map(({ row }) => row.cloneNode(true)));
  return [title, table];
}

function showFound() {
  const found = document.getElementById("found");
  const query = search?.value.trim().toLowerCase();
  if (!query) return found?.replaceChildren();
  directory ??= { nodes: rowsOf("nodes"), cables: rowsOf("cables") };
  const nodes = matching(directory.nodes, query);
  let cables = matching(directory.cables, query);
  // A GUID or a LID leads to its node's cables.
  if (cables.length === 0 && nodes[0]) {
    const ports = `${nodes[0].cells[0]}/`;
    cables = directory.cables.filter(({ cells }) => cells.some((cell) => cell.startsWith(ports)));
  }
  found?.replaceChildren(...listing("cables", cables), ...listing("nodes", nodes));
}

// Refreshing

/**
 * Changes only what differs, so that scrolling, selections and unfolded lists stay.
 * @param {Node} shown
 * @param {Node} wanted
 */
function update(shown, wanted) {
  if (shown.isEqualNode(wanted)) return;
  if (!(shown instanceof Element && wanted instanceof Element)) {
    shown.nodeValue = wanted.nodeValue;
    return;
  }
  if (shown.id === "found") return;
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open") continue;
    if (value === null) shown.removeAttribute(name);
    else if (value !== shown.getAttribute(name)) shown.setAttribute(name, value);
  }
  /** @param {Node} node */
  const kindOf = (node) => `${node.nodeName} ${node instanceof Element ? node.id : ""}`;
  const kinds = new Set([...wanted.childNodes].map(kindOf));
  for (const child of [...shown.childNodes]) if (!kinds.has(kindOf(child))) child.remove();
  let next = shown.firstChild;
  for (const child of [...wanted.childNodes]) {
    if (next && kindOf(next) === kindOf(child)) {
      update(next, child);
      next = next.nextSibling;
    } else {
      shown.insertBefore(child, next);
    }
  }
  while (next?.nextSibling) next.nextSibling.remove();
  next?.remove();
}

let answered = Date.now();
let shownSource = "";
let asking = false;

function markStale() {
  const state = document.getElementById("state");
  const icon = document.querySelector("link");
  root.classList.add("stale");
  if (state) state.textContent = "out of date";
  if (icon) icon.href = icon.href.replace(/fill='\w+'/, "fill='gray'");
  document.title = `${document.querySelector("h1")?.textContent} - rdmawatch`;
  shownSource = "";
}

/** @param {string} source */
function show(source) {
  const page = new DOMParser().parseFromString(source, "text/html");
  if (!page.getElementById("verdict")) throw new Error("another server has answered");
  // After an upgrade, the new markup needs its own style and script.
  if (
    ["style", "script"].some((tag) => page.querySelector(tag)?.textContent !== document.querySelector(tag)?.textContent)
  )
    return location.reload();
  showTimes(page);
  document.title = page.title;
  document.querySelector("link")?.setAttribute("href", page.querySelector("link")?.getAttribute("href") ?? "");
  update(document.body, page.body);
  shownSource = source;
  directory = undefined;
  showFound();
}

async function refresh() {
  if (asking) return;
  asking = true;
  try {
    // The address may hold a login, which fetch refuses.
    const address = location.origin + location.pathname + location.search;
    const answer = await fetch(address, { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
    const source = await answer.text();
    if (source !== shownSource) show(source);
    answered = Date.now();
    root.classList.remove("stale");
  } catch {
    markStale();
  } finally {
    asking = false;
  }
}

// Timers stand still in a hidden tab and on a sleeping laptop.
function catchUp() {
  if (Date.now() - answered > REFRESH_MS + PATIENCE_MS && !document.hidden) markStale();
  void refresh();
}

root.classList.add("scripted");
showTimes(document);
setInterval(() => showTimes(document), REFRESH_MS);
search?.addEventListener("input", showFound);
document.addEventListener("click", ({ target }) => {
  if (!search || !(target instanceof HTMLButtonElement)) return;
  search.value = target.textContent;
  showFound();
  search.scrollIntoView({ block: "center" });
});
if (root.classList.contains("live")) {
  setInterval(catchUp, REFRESH_MS);
  document.addEventListener("visibilitychange", catchUp);
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    markStale();
    void refresh();
  });
}
