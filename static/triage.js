"use strict";

// Filing and dismissing in the recommendation panel. The decisions, their order and the undo stack
// live here, not in the panel's HTML, because a poll can replace that at any moment.
(() => {
  const undoStack = [];
  const decidedRowIds = new Set();
  const rowOrder = new Map(); // Decisions re-rank the list, but a row must not move under the pointer.
  let pendingCount = 0;
  let isPanelStale = false;

  const getPanel = () => document.getElementById("recommendations");
  const getList = () => getPanel().querySelector("[data-triage]");

  function recordRowOrder() {
    for (const row of getList()?.children ?? []) {
      if (!rowOrder.has(row.id)) rowOrder.set(row.id, rowOrder.size);
    }
  }

  function arrangeRows() {
    const list = getList();
    if (!list || !rowOrder.size) return;
    recordRowOrder();
    const focused = document.activeElement;
    const rows = [...list.children].filter((row) => !decidedRowIds.has(row.id));
    list.replaceChildren(...rows.sort((a, b) => rowOrder.get(a.id) - rowOrder.get(b.id)));
    if (list.contains(focused)) focused.focus({ preventScroll: true });
  }

  function removeRow(row) {
    const focused = document.activeElement;
    if (row.contains(focused)) {
      const nextRow = row.nextElementSibling ?? row.previousElementSibling;
      const control = nextRow?.querySelector(`[data-key=${focused.dataset.key}]`);
      if (control) control.focus();
      else if (nextRow) focusRow(nextRow);
      else row.closest("aside").focus({ preventScroll: true });
    }
    decidedRowIds.add(row.id);
    row.remove();
  }

  function restoreRow({ row, kind }) {
    decidedRowIds.delete(row.id);
    if (getList()?.dataset.kind === kind && !document.getElementById(row.id)) getList().append(row);
    arrangeRows();
  }

  function showNotice(text) {
    const notice = document.getElementById("triage-notice");
    notice.hidden = !text;
    notice.firstElementChild.textContent = text;
    const lastResult = undoStack.at(-1)?.result;
    // Undo shows only beside the notice of the decision that it would undo.
    notice.querySelector("button").hidden = !(lastResult?.undo && lastResult.notice === text);
  }

  function sendAction(getParameters, onSuccess, onFailure) {
    const url = getPanel().dataset.triageUrl;
    pendingCount += 1;
    toast("");
    enqueueRequest(async () => {
      const parameters = getParameters();
      const response = parameters && (await postForm(url, new URLSearchParams(parameters)));
      if (response) onSuccess(await response.json());
      else onFailure({ isUnreachable: response === null });
    }).finally(() => {
      pendingCount -= 1;
      isPanelStale = true;
      if (!pendingCount) htmx.trigger(document.body, "folders-changed");
    });
  }

  on("click", "[data-triage-action]", (button) => {
    const row = button.closest("li");
    const decision = { row, kind: getList().dataset.kind };
    const parameters = { action: button.dataset.triageAction, kind: decision.kind, target: row.dataset.target };
    recordRowOrder();
    removeRow(row);
    undoStack.push(decision);
    sendAction(
      () => parameters,
      (result) => {
        decision.result = result;
        showNotice(result.notice);
      },
      () => {
        if (undoStack.includes(decision)) undoStack.splice(undoStack.indexOf(decision), 1);
        restoreRow(decision);
      },
    );
  });

  on("click", "#undo", () => {
    const decision = undoStack.pop();
    if (!decision) return;
    sendAction(
      () => decision.result?.undo ?? undefined, // Read when its turn comes: the decision may still be in flight.
      (result) => {
        restoreRow(decision);
        showNotice(result.notice);
      },
      ({ isUnreachable }) => {
        if (isUnreachable) undoStack.push(decision);
        else showNotice("");
      },
    );
  });

  on("htmx:beforeRequest", "#recommendations", () => (isPanelStale = false));

  // A swap between the press and the release of a button would lose the click, and one
  // behind a dialog would lose the focus that the dialog returns.
  on("htmx:beforeSwap", "#recommendations", (_, event) => {
    if (!document.querySelector("[data-triage-action]:active, dialog[open]")) return;
    event.detail.shouldSwap = false;
    setTimeout(() => htmx.trigger(getPanel(), "reload"), 500);
  });

  on("htmx:afterSwap", "#recommendations", arrangeRows);

  on("htmx:afterSettle", "#recommendations", (panel) => {
    if (isPanelStale && !pendingCount) setTimeout(() => htmx.trigger(panel, "reload"));
  });
})();
