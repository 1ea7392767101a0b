// Filters the catalogue and shows a few cards at a time. The address holds the filters, so a view can be shared.
// Cards come as HTML that the writer has escaped. All other text is put in as text nodes.
"use strict";

const CARDS_SHOWN = 10;
const ROWS_SHOWN = 10;
const SEARCHED_FILTER = "document";

const byId = (id) => document.getElementById(id);
const formatted = (number) => number.toLocaleString("en");
const receivers = new Map();
const controls = new Map();
let catalogue;
let places;
let firstShown = 0;

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function showCatalogue(received) {
  catalogue = received;
  places = catalogue.groups.flatMap((count, group) => Array.from({ length: count }, (_, number) => [group, number]));
  document.title = `${catalogue.title} · Torrone`;
  byId("title").textContent = catalogue.title;
  byId("summary").textContent = catalogue.summary;
  byId("warnings").append(...catalogue.warnings.map((text) => element("p", { className: "notice" }, text)));
  byId("overviews").append(...catalogue.overviews.filter((each) => each.rows.length).map(overviewTable));
  byId("filters").append(...Object.entries(catalogue.filters).map(filterControl));
  byId("boxes").parentElement.hidden = !catalogue.boxes;
  byId("previous").onclick = () => turnTo(firstShown - CARDS_SHOWN);
  byId("next").onclick = () => turnTo(firstShown + CARDS_SHOWN);
  byId("cards").onmouseover = lightUp;
  addEventListener("hashchange", showCards);
  addEventListener("keydown", turnByKey);
  showCards();
}

function addCards(file, cards) {
  receivers.get(file)?.(cards);
}

function rangeText(first, step, total) {
  return `${formatted(first + 1)}–${formatted(Math.min(first + step, total))} of ${formatted(total)}`;
}

function overviewTable({ title, columns, rows, filter, shares }) {
  const body = element("tbody", {});
  const range = element("output", {});
  const previous = element("button", { onclick: () => draw(first - ROWS_SHOWN) }, "Previous");
  const next = element("button", { onclick: () => draw(first + ROWS_SHOWN) }, "Next");
  let first = 0;
  let sortedBy = null;

  function cell(value, column) {
    if (typeof value === "number") {
      const text = shares.includes(columns[column]) ? `${(100 * value).toFixed(1)}%` : formatted(value);
      return element("td", { className: "right" }, text);
    }
    if (column > 0 || !filter) return element("td", {}, value ?? "");
    const href = `#${new URLSearchParams({ [filter]: value })}`;
    return element("td", {}, element("a", { href, onclick: () => byId("browser").scrollIntoView() }, value));
  }

  function draw(from) {
    first = from;
    body.replaceChildren(...rows.slice(first, first + ROWS_SHOWN).map((row) => element("tr", {}, ...row.map(cell))));
    range.value = rangeText(first, ROWS_SHOWN, rows.length);
    previous.disabled = first === 0;
    next.disabled = first + ROWS_SHOWN >= rows.length;
  }

  function sortBy(column) {
    const direction = sortedBy === column ? -1 : 1;
    sortedBy = direction === 1 ? column : null;
    rows.sort((one, other) => direction * ((one[column] > other[column]) - (one[column] < other[column])));
    draw(0);
  }

  const heads = columns.map((name, column) => {
    const className = typeof rows[0][column] === "number" ? "right" : "";
    return element("th", { className }, element("button", { onclick: () => sortBy(column), title: "Sort" }, name));
  });
  draw(0);
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...heads)), body);
  const pager = element("p", { className: "pager", hidden: rows.length <= ROWS_SHOWN }, range, previous, next);
  return element("details", { open: true }, element("summary", {}, title), table, pager);
}

function filterControl([name, { values }]) {
  const control =
    name === SEARCHED_FILTER
      ? element("input", { type: "search", placeholder: "a name, or part of it" })
      : element("select", {}, new Option("any", ""), ...values.filter(Boolean).sort().map((each) => new Option(each, each)));
  control.name = name;
  control.oninput = () => {
    // Replaced, not pushed: going back should not retrace every key typed.
    history.replaceState(null, "", `#${chosenFilters()}`);
    showCards();
  };
  controls.set(name, control);
  return element("label", {}, `${name[0].toUpperCase()}${name.slice(1)} `, control);
}

function chosenFilters() {
  return new URLSearchParams([...controls].map(([name, control]) => [name, control.value]).filter(([, value]) => value));
}

function turnTo(first) {
  const state = chosenFilters();
  state.set("from", Math.max(first, 0) + 1);
  location.hash = state;
  byId("browser").scrollIntoView();
}

function turnByKey(event) {
  if (event.altKey || event.metaKey || event.target.matches("select, input[type=search]")) return;
  if (event.key === "ArrowLeft") byId("previous").click();
  if (event.key === "ArrowRight") byId("next").click();
}

function matchingCards(state) {
  let cards = Array.from(places.keys());
  for (const [name, { values, ofCard }] of Object.entries(catalogue.filters)) {
    const wanted = state.get(name) ?? "";
    controls.get(name).value = wanted;
    if (!wanted) continue;
    const inPart = name === SEARCHED_FILTER && !values.includes(wanted);
    const passes = values.map((value) => (inPart ? value.toLowerCase().includes(wanted.toLowerCase()) : value === wanted));
    cards = cards.filter((card) => passes[ofCard[card]]);
  }
  return cards;
}

function showCards() {
  const state = new URLSearchParams(location.hash.slice(1));
  const cards = matchingCards(state);
  firstShown = Math.max(0, Math.min(parseInt(state.get("from")) || 1, cards.length) - 1);
  byId("count").value = cards.length ? rangeText(firstShown, CARDS_SHOWN, cards.length) : "No page matches";
  byId("previous").disabled = firstShown === 0;
  byId("next").disabled = firstShown + CARDS_SHOWN >= cards.length;

  const slotsByFile = new Map();
  const articles = cards.slice(firstShown, firstShown + CARDS_SHOWN).map((card) => {
    const [group, number] = places[card];
    const file = `report-files/${Math.floor(group / 100)}/${group}-${Math.floor(number / catalogue.cardsPerFile)}.js`;
    const article = element("article", {});
    slotsByFile.set(file, [...(slotsByFile.get(file) ?? []), [article, number % catalogue.cardsPerFile]]);
    return article;
  });
  byId("cards").replaceChildren(...articles);
  receivers.clear();
  slotsByFile.forEach(fillSlots);
}

function fillSlots(slots, file) {
  receivers.set(file, (cards) => {
    receivers.delete(file);
    for (const [article, position] of slots) article.innerHTML = cards[position];
  });
  const script = element("script", { src: file, onload: () => script.remove() });
  script.onerror = () => {
    for (const [article] of slots) article.append(element("p", { className: "notice" }, `${file} is missing.`));
  };
  document.head.append(script);
}

function lightUp({ target }) {
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  const link = target.closest("[data-link]")?.dataset.link;
  if (!link) return;
  for (const each of target.closest("article").querySelectorAll(`[data-link="${link}"]`)) each.classList.add("lit");
}
