"use strict";

function getRowHandle(row) {
  return row.querySelector(".title a") ?? Object.assign(row, { tabIndex: -1 });
}

function focusRow(row) {
  if (!row) return;
  getRowHandle(row).focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

// Single-key shortcuts, and keeping the focus when htmx replaces what holds it.
(() => {
  const ROWS = ".records > li:has(.title)";
  const CONTROLS = "a[href], button, summary, input, select, textarea";
  const TYPING = "input:not([type=checkbox], [type=radio]), textarea, select";

  const one = (selector) => document.querySelector(selector);
  const visible = (within, selector) => [...within.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const nearest = (list, place) => list[Math.min(place, list.length - 1)];
  const currentRow = () => document.activeElement.closest(ROWS);
  const areOn = () => localStorage.getItem("shortcuts") !== "off";

  function step(by) {
    const row = currentRow();
    const rows = visible(row?.parentElement ?? document.activeElement.closest("aside.panel") ?? document, ROWS);
    const firstInView = rows.find((each) => each.getBoundingClientRect().top > one(".bar").offsetHeight);
    focusRow(row ? rows[rows.indexOf(row) + by] : (firstInView ?? rows.at(-1)));
  }

  function press(key) {
    currentRow()?.querySelector(`[data-key=${key}]`)?.click();
  }

  function showHelp() {
    closeMenus(null);
    one("#shortcuts-on").checked = areOn();
    one("#shortcuts").showModal();
  }

  const SHORTCUTS = {
    "/": () => one("#query").select(),
    "?": showHelp,
    j: () => step(1),
    k: () => step(-1),
    o: () => currentRow()?.querySelector(".title a")?.click(),
    f: () => press("f"),
    x: () => press("x"),
    u: () => one("[data-key=u]")?.click(),
    r: () => (one("[data-triage]") ? focusRow(one("[data-triage] > li")) : one("[data-key=r]")?.click()),
    n: () => one("[rel=next], [data-key=n]")?.click(),
    p: () => one("[rel=prev]")?.click(),
  };

  on("keydown", "body:has(#shortcuts:not([open]))", (_, event) => {
    if (event.key === "Escape") {
      document.activeElement.closest(".menu[open]")?.querySelector("summary").focus();
      closeMenus(null);
      if (one("#side-switch").ariaExpanded === "true") one("#side-switch").click();
    }
    const isMeant = areOn() && !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches(TYPING));
    if (!isMeant || !Object.hasOwn(SHORTCUTS, event.key)) return;
    event.preventDefault();
    if (!event.repeat || "jk".includes(event.key)) SHORTCUTS[event.key]();
  });

  on("keydown", ".find", (form, event) => {
    if (event.key === "Escape" && one("#hints a")) {
      event.preventDefault();
      one("#query").focus();
      one("#hints").replaceChildren();
    }
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    const stops = visible(form, "#query, #hints a");
    stops[stops.indexOf(event.target) + by]?.focus();
  });

  on("click", "#shortcuts-help", () => {
    one("#shortcuts-help").closest(".menu").querySelector("summary").focus(); // The dialog returns there.
    showHelp();
  });
  on("change", "#shortcuts-on", (box) => localStorage.setItem("shortcuts", box.checked ? "on" : "off"));

  // htmx refocuses only what has an id. Otherwise the focus goes to the same control in the new
  // content, or to the row that took its row's place, or to the nearest control.
  function signature(control) {
    const marks = ["href", "aria-label", "hx-post", "hx-vals", "name", "value"].map((name) => control.getAttribute(name));
    return marks.join("") || control.textContent;
  }

  let refocus;

  on("htmx:beforeSwap", "*", (_, { detail: { target } }) => {
    const [focused, row, around] = [document.activeElement, currentRow(), target.parentElement];
    refocus = null;
    if (!target.contains(focused)) return;
    const [list, rowPlace] = row ? [row.parentElement.id, visible(row.parentElement, ROWS).indexOf(row)] : [];
    const isEarlier = (control) => focused.compareDocumentPosition(control) & Node.DOCUMENT_POSITION_PRECEDING;
    const place = visible(around, CONTROLS).filter(isEarlier).length;
    refocus = () => {
      const controls = visible(around, CONTROLS);
      const sameRow = row?.id && document.getElementById(row.id);
      const heir = sameRow || (list && nearest(document.querySelectorAll(`#${list} > li:has(.title)`), rowPlace));
      const found =
        controls.find((control) => signature(control) === signature(focused)) ??
        (heir ? (heir.querySelector(`[data-key=${focused.dataset.key}]`) ?? getRowHandle(heir)) : nearest(controls, place));
      (found ?? one("main")).focus({ preventScroll: true });
    };
  });

  on("htmx:afterSwap", "*", () => {
    if (document.activeElement === document.body) refocus?.();
    refocus = null;
  });
})();
