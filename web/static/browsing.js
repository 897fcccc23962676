// The page that shows a list: its heading, its filters, and the paging that feeds the grid.

import * as api from "./api.js";
import { $, element, fill, icon, say } from "./dom.js";
import { month, number } from "./format.js";
import { Grid } from "./grid.js";
import { listFor, scopeOf } from "./lists.js";
import { asQuery, changed } from "./route.js";
import { latest, updates } from "./status.js";

const PAGE = 200;
const FILTERS = {
  like: () => "Like one photo",
  folder: (path) => path,
  since: (date) => `From ${date}`,
  until: (date) => `To ${date}`,
};

export const grid = new Grid($("#grid"));
export let list;

let place;
let page;
let request;
let stale = false;

export async function showList(wanted) {
  [place, list] = [wanted, listFor(wanted)];
  grid.pickNone();
  $("#title").textContent = list.title;
  $("#narrow").hidden = !list.narrows;
  $("#grid").ariaBusy = true;
  fill($("#summary"), "Looking…");
  for (const [name, value] of Object.entries(scopeOf(place)))
    $("#narrow form")[name].value = value ?? "";
  showChips();
  page = undefined;
  await load({ limit: PAGE }, (hits) => {
    grid.show([]);
    scrollTo(0, 0);
    grid.show(hits);
  });
}

export function hideList() {
  request?.abort();
  list = page = request = undefined;
  grid.show([]);
  grid.pickNone();
}

/** Catches up with the library, but not under the hands of someone who is deep in the list. */
export async function refreshList(wanted = stale) {
  stale = wanted;
  if (!stale || !list || request || $("#photo").open || grid.top > PAGE / 2) return;
  if (grid.picked.size) return;
  stale = false;
  const limit = Math.max(PAGE, Math.min(grid.hits.length, 3 * PAGE));
  if (!page || page.kind === "keywords") await load({ limit }, (hits) => grid.show(hits));
  if (list?.dated && !$("#chips").contains(document.activeElement)) showChips();
}

async function load(paging, show) {
  request?.abort();
  const { signal } = (request = new AbortController());
  try {
    page = await list.load({ ...paging, signal });
    request = undefined;
    grid.badge = list.badge ?? (() => "");
    show(page.hits);
    describe();
  } catch (error) {
    if (signal.aborted) return;
    request = undefined;
    if (page) throw error;
    grid.show([]);
    showEmpty("That didn’t work", error.message);
  }
  $("#grid").ariaBusy = false;
  refreshList();
}

function describe() {
  const { hits } = grid;
  const retagging = latest?.indexing.retagging && !latest.indexing.paused;
  const state = { hits, more: !!page.next, kind: page.kind, retagging };
  if (!hits.length) return showEmpty(...list.empty(state));
  const summary = element("span", {}, ...list.summary(state));
  if (summary.textContent !== $("#summary").textContent) fill($("#summary"), summary);
  $("#empty").hidden = true;
}

function showEmpty(title, text, extra) {
  fill($("#summary"));
  const parts = [icon("photo"), element("h2", {}, title), element("p.quiet", {}, text), extra];
  fill($("#empty"), ...parts).hidden = false;
}

async function showChips() {
  const shown = place;
  const filters = Object.entries(FILTERS)
    .filter(([name]) => list.narrows && place[name])
    .map(([name, label]) => {
      const properties = { href: changed({ [name]: "", photo: "" }), title: "Remove this filter" };
      return element("a.chip.active", properties, label(place[name]), icon("cross"));
    });
  if (!list.dated || filters.length) return fill($("#chips"), ...filters);
  const popular = await api.words("", 14);
  const chip = ({ word, files }) => {
    const href = changed({ q: asQuery(word), photo: "" });
    return element("a.chip", { href }, word, element("span.quiet", {}, number(files)));
  };
  if (place === shown) fill($("#chips"), ...popular.map(chip));
}

grid.addEventListener("end", () => {
  if (page?.next && !request) load({ limit: PAGE, after: page.next }, (hits) => grid.append(hits));
});

grid.addEventListener("scroll", () => {
  const first = list?.dated && grid.top > 0 && grid.hits[grid.top];
  say($("#month"), first ? month(first.taken) : "");
  refreshList();
});

$("#narrow form").addEventListener("submit", (event) => {
  event.preventDefault();
  $("#narrow").open = false;
  $("#narrow summary").focus();
  location.hash = changed(Object.fromEntries(new FormData(event.target)));
});

addEventListener("click", ({ target }) => {
  if (!$("#narrow").contains(target)) $("#narrow").open = false;
});

updates.addEventListener("library", () => refreshList(true));
