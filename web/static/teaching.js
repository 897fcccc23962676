// Naming the photos that are picked in the grid.

import * as api from "./api.js";
import { grid, list } from "./browsing.js";
import { $, notify, onKeys } from "./dom.js";
import { counted, number } from "./format.js";
import { link, route } from "./route.js";
import { libraryChanged } from "./status.js";
import { offerSuggestions } from "./suggestions.js";

const form = $("#picked");

offerSuggestions(form.word);
form.word.addEventListener("leave", () => grid.focus());

grid.addEventListener("pick", () => {
  const count = grid.picked.size;
  if (form.hidden) form.word.value = route().word ?? "";
  form.wrong.hidden = !list?.word;
  form.count.value = `${number(count)} picked`;
  form.hidden = !count;
});

form.addEventListener("reset", () => {
  grid.pickNone();
  grid.focus();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [photos, word] = [[...grid.picked], form.word.value.trim()];
  const wrong = event.submitter === form.wrong;
  await api.correct(photos, word, wrong ? "reject" : "confirm");
  form.reset();
  notify(
    `${wrong ? "Took" : "Gave"} “${word}” ${wrong ? "from" : "to"} ${counted(photos.length, "photo")}.`,
  );
  await libraryChanged();
  if (!wrong) location.hash = link({ view: "teach", word });
});

onKeys(document.body, {
  a: () => form.word.focus(),
  Escape: () => form.hidden || form.reset(),
});
