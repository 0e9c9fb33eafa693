"use strict";

// Before the first paint, so that a chosen theme does not flash.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

let toastTimer;
function toast(text, kind = "error") {
  const box = document.getElementById("toast");
  box.className = `toast notice ${kind}`;
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), kind === "error" ? 20000 : 6000);
}

on("click", "#toast", () => toast(""));

// The page brings these texts, in the portal's language.
const phrase = (name) => document.getElementById("toast").dataset[name];

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}

on("click", "body", (_, event) => closeMenus(event.target));

on("click", "#side-switch", (button) => {
  button.ariaExpanded = String(button.ariaExpanded !== "true");
});

on("click", "#theme-switch", () => {
  const root = document.documentElement;
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme || systemTheme) === "dark" ? "light" : "dark";
  root.dataset.theme = theme === systemTheme ? "" : theme;
  localStorage.setItem("theme", root.dataset.theme);
});

on("click", "[data-copy]", async (button) => {
  const field = button.previousElementSibling;
  if (field.select) field.select();
  else getSelection().selectAllChildren(field);
  await navigator.clipboard.writeText(field.value ?? field.textContent);
  toast(phrase("copied"), "success");
});

// Word processors take the HTML, with its italics; other programs take the text.
on("click", "[data-copy-formatted]", async (button) => {
  const source = document.getElementById(button.dataset.copyFormatted);
  const copy = source.cloneNode(true);
  for (const span of copy.querySelectorAll(".small-caps")) span.style.fontVariant = "small-caps";
  getSelection().selectAllChildren(source);
  await navigator.clipboard.write([new ClipboardItem({ "text/html": copy.innerHTML, "text/plain": source.innerText })]);
  toast(phrase("copied"), "success");
});

// A refused form's page is still in the history, with what was typed. The reason is shown there.
const refusal = document.querySelector("meta[name=refusal]")?.content;
if (refusal && history.length > 1) {
  sessionStorage.setItem("refusal", refusal);
  history.back();
}

addEventListener("pageshow", () => {
  if (refusal || !sessionStorage.getItem("refusal")) return;
  toast(sessionStorage.getItem("refusal"));
  sessionStorage.removeItem("refusal");
});

on("change", "[data-submits]", (field) => field.form.requestSubmit());

addEventListener("pageshow", () => {
  const tab = document.querySelector(":is(main, header) > .tabs [aria-current]"); // A phone shows only some.
  tab?.parentElement.scrollTo({ left: tab.offsetLeft - innerWidth / 3 });
  const zone = document.querySelector("[type=hidden][name=time_zone]");
  if (zone) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
});

// Ticking an archive's set writes its spec into the form's list of sets.
const typedSets = () => new Set(document.getElementById("id_sets").value.match(/[^\s,;]+/g));

on("change", "[data-set]", (box) => {
  const sets = typedSets();
  sets[box.checked ? "add" : "delete"](box.dataset.set);
  document.getElementById("id_sets").value = [...sets].join(", ");
});

on("htmx:afterSettle", "#tried", (list) => {
  for (const box of list.querySelectorAll("[data-set]")) box.checked = typedSets().has(box.dataset.set);
});

// A file that is dropped anywhere on a folder's page is imported.
function fileField(event) {
  return event.dataTransfer.types.includes("Files") && document.querySelector("[data-takes-drops]");
}

on("dragover", "body", (body, event) => {
  if (!fileField(event)) return;
  event.preventDefault();
  body.classList.add("is-offered-a-file");
});

on("dragleave", "body", (body) => body.classList.remove("is-offered-a-file"));

on("drop", "body", (_, event) => {
  const field = fileField(event);
  if (!field) return;
  event.preventDefault();
  if (event.dataTransfer.files.length > 1) return toast(phrase("oneFile"));
  field.files = event.dataTransfer.files;
  field.form.requestSubmit();
});
