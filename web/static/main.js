// Shows what the address asks for, and runs the search field.

import { showActivity } from "./activity.js";
import { RequestError } from "./api.js";
import { grid, hideList, refreshList, showList } from "./browsing.js";
import { $, notify, onKeys } from "./dom.js";
import "./dropping.js";
import { scopeOf } from "./lists.js";
import { hidePhoto, showPhoto } from "./photo.js";
import { asQuery, link, route } from "./route.js";
import { refreshStatus } from "./status.js";
import { offerSuggestions } from "./suggestions.js";
import "./teaching.js";

const search = $("#search");
let behind;

function show() {
  const { photo, ...place } = route();
  if (photo) showPhoto(Number(photo));
  else hidePhoto();
  if (link(place) === behind) return refreshList();
  behind = link(place);
  const isActivity = place.view === "activity";
  $("#list").hidden = isActivity;
  $("#activity").hidden = !isActivity;
  search.q.value = place.q ?? "";
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.dataset.view === place.view ? "page" : null;
  }
  if (isActivity) {
    hideList();
    showActivity();
  } else showList(place);
  document.title = `${$("main > section:not([hidden]) h1").textContent} · kintag`;
}

/** The last three, two or one words may be the start of a tag. An operator is never part of one. */
function readings(text) {
  const starts = [...text.matchAll(/["“]?[^\s()"“”]+/g)].slice(-3);
  return starts
    .map(({ index }) => ({
      before: text.slice(0, index),
      start: text.slice(index).replace(/^["“]/, ""),
    }))
    .filter(({ start }) => !/\b(AND|OR|NOT)\b/.test(start));
}

offerSuggestions(search.q, { readings, spell: asQuery });
search.q.addEventListener("leave", () => (grid.hits.length ? grid.focus() : search.q.blur()));
search.addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = link({ q: search.q.value.trim(), ...scopeOf(route()) });
});

const showKeys = () => $("#keys").showModal();
$("#show-keys").addEventListener("click", showKeys);
onKeys(document.body, {
  "/": () => {
    search.q.focus();
    search.q.select();
  },
  "?": showKeys,
});

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof RequestError)) return;
  event.preventDefault();
  // An outage has a line of its own, which stays until it is over.
  if ($("#outage").hidden) notify(event.reason.message);
});
addEventListener("hashchange", show);
history.scrollRestoration = "manual";
show();
refreshStatus();
