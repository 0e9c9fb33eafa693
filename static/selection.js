"use strict";

// Selecting a folder's items and subfolders, and dragging them onto another folder.

{
  const getForm = () => document.getElementById("selection");
  const getCheckboxes = (name) => [...document.querySelectorAll(`[form=selection][name=${name}]`)];
  const getCheckedIds = (name) => getCheckboxes(name).filter((box) => box.checked).map((box) => Number(box.value));
  const getAllItemsCheckbox = () => getForm().elements.all_items;

  // The value of "all_items" holds id ranges such as "3,10-14", also those of the other pages.
  function parseRanges(text) {
    return text.split(",").map((part) => part.split("-").map(Number)).map(([first, last]) => [first, last ?? first]);
  }

  function removeId(ranges, id) {
    return ranges
      .flatMap(([first, last]) => (id < first || id > last ? [[first, last]] : [[first, id - 1], [id + 1, last]]))
      .filter(([first, last]) => first <= last);
  }

  // The label and the request both come from this, so they cannot disagree.
  function getSelectedItemRanges() {
    const allItems = getAllItemsCheckbox();
    if (!allItems?.checked) return getCheckedIds("items").map((id) => [id, id]);
    const uncheckedIds = getCheckboxes("items").filter((box) => !box.checked).map((box) => Number(box.value));
    return uncheckedIds.reduce(removeId, parseRanges(allItems.value));
  }

  function formatCount(count, singular, plural) {
    return (count === 1 ? singular : plural).replace("{}", count.toLocaleString(document.documentElement.lang));
  }

  function updateSelectionStatus() {
    if (!getForm()) return;
    const itemCount = getSelectedItemRanges().reduce((sum, [first, last]) => sum + last - first + 1, 0);
    const folderCount = getCheckedIds("folders").length;
    const allItems = getAllItemsCheckbox();
    if (allItems) {
      const totalCount = Number(allItems.dataset.count);
      allItems.checked = itemCount === totalCount || (allItems.checked && itemCount > 0);
      allItems.indeterminate = itemCount > 0 && itemCount < totalCount;
    }
    const allFolders = document.getElementById("all-folders");
    if (allFolders) {
      allFolders.checked = folderCount === getCheckboxes("folders").length;
      allFolders.indeterminate = folderCount > 0 && !allFolders.checked;
    }
    const status = document.getElementById("selection-status");
    const { item, items, folder, folders, selected } = status.dataset;
    const counts = [
      itemCount && formatCount(itemCount, item, items),
      folderCount && formatCount(folderCount, folder, folders),
    ].filter(Boolean);
    status.textContent = selected.replace("{}", new Intl.ListFormat(document.documentElement.lang).format(counts));
    for (const control of getForm().querySelectorAll("[data-items-only]")) control.disabled = folderCount > 0;
  }

  function setCheckboxes(name, isChecked) {
    for (const box of getCheckboxes(name)) box.checked = isChecked;
  }

  on("change", "#selection, [form=selection]", (_, { target }) => {
    if (target.name === "all_items") setCheckboxes("items", target.checked);
    if (target.id === "all-folders") setCheckboxes("folders", target.checked);
    // With no row of the page left, the selection must not go on unseen on the other pages.
    if (target.name === "items" && !getCheckedIds("items").length) getAllItemsCheckbox().checked = false;
    updateSelectionStatus();
  });

  // Back restores the checkboxes.
  addEventListener("pageshow", () => setTimeout(updateSelectionStatus));

  // One field for each kind, because the server limits the number of fields.
  on("formdata", "#selection", (_, { formData }) => {
    const ranges = getSelectedItemRanges().map(([first, last]) => (first === last ? first : `${first}-${last}`));
    formData.delete("all_items");
    formData.set("items", ranges.join(","));
    formData.set("folders", getCheckedIds("folders").join(","));
  });

  // Dropping rows on a folder fills in and sends the same form as ticking them and pressing Move.
  let draggedRow;
  on("dragstart", "#items li[draggable]", (row) => (draggedRow = row));
  on("dragend", "#items li[draggable]", () => (draggedRow = null));
  on("dragleave", "[data-drop-folder]", (target) => target.classList.remove("is-target"));

  function acceptsDrop(target) {
    const option = `#selection [name=to] [value="${target.dataset.dropFolder}"]`;
    return draggedRow && draggedRow !== target && document.querySelector(option);
  }

  on("dragover", "[data-drop-folder]", (target, event) => {
    if (!acceptsDrop(target)) return;
    event.preventDefault();
    target.classList.add("is-target");
  });

  on("drop", "[data-drop-folder]", (target, event) => {
    if (!acceptsDrop(target)) return;
    event.preventDefault();
    const form = getForm();
    const checkbox = draggedRow.querySelector("[form=selection]");
    if (!checkbox.checked) {
      for (const box of form.elements) if (box.type === "checkbox") box.checked = box === checkbox;
      updateSelectionStatus();
    }
    form.elements.to.value = target.dataset.dropFolder;
    const moveButton = !(event.ctrlKey || event.altKey) && form.querySelector("[value=move]");
    form.requestSubmit(moveButton || form.querySelector("[value=copy]"));
  });
}
