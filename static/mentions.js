"use strict";

// Completes "@..." in the forum's text fields with the names of the folder's readers.
{
  const MAX_OPTIONS = 6;
  const TYPED_MENTION = /(?<![\p{L}\p{N}_/@])@([^@\n]{0,80})$/u;
  const listbox = document.getElementById("mention-options");
  const foldText = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const completions = JSON.parse(document.getElementById("mention-completions").textContent);
  for (const completion of completions) completion.searchText = ` ${foldText(completion.handle)}`;
  let activeField;

  const matchTypedMention = (field) => field.value.slice(0, field.selectionStart).match(TYPED_MENTION);
  const getActiveOption = () => listbox.querySelector("[aria-selected=true]");

  function closeListbox() {
    listbox.hidden = true;
    activeField?.removeAttribute("aria-activedescendant");
  }

  function activateOption(activeOption) {
    for (const option of listbox.children) {
      option.ariaSelected = String(option === activeOption);
      option.classList.toggle("primary", option === activeOption);
    }
    activeField.setAttribute("aria-activedescendant", activeOption.id);
  }

  function createOption({ handle, affiliation }, index) {
    const option = document.createElement("span");
    option.id = `mention-option-${index}`;
    option.role = "option";
    option.className = "button small";
    option.dataset.handle = handle;
    option.textContent = affiliation ? `${handle} · ${affiliation.slice(0, 30)}` : handle;
    return option;
  }

  function insertMention(option) {
    const match = matchTypedMention(activeField);
    closeListbox();
    if (!match) return; // The caret has moved since the options were shown.
    activeField.setRangeText(`@${option.dataset.handle} `, match.index, activeField.selectionStart, "end");
  }

  on("input", "[data-mentions]", (field) => {
    closeListbox();
    const match = matchTypedMention(field);
    if (!match) return;
    const prefix = ` ${foldText(match[1])}`; // Of any word, so that a family name completes too.
    const matches = completions.filter(({ searchText }) => searchText.includes(prefix));
    if (!matches.length) return;
    activeField = field;
    field.ariaAutoComplete = "list";
    field.setAttribute("aria-controls", listbox.id);
    listbox.replaceChildren(...matches.slice(0, MAX_OPTIONS).map(createOption));
    field.after(listbox);
    listbox.hidden = false;
    activateOption(listbox.firstElementChild);
  });

  on("keydown", "[data-mentions]", (field, event) => {
    const hasModifier = event.ctrlKey || event.metaKey || event.shiftKey;
    if (listbox.hidden || field !== activeField || event.isComposing || hasModifier) return;
    const option = getActiveOption();
    if (event.key === "ArrowDown") activateOption(option.nextElementSibling ?? listbox.firstElementChild);
    else if (event.key === "ArrowUp") activateOption(option.previousElementSibling ?? listbox.lastElementChild);
    else if (event.key === "Enter" || event.key === "Tab") insertMention(option);
    else if (event.key === "Escape") closeListbox();
    else return;
    event.preventDefault();
  });

  // On mousedown, so that the field keeps its focus and its caret.
  on("mousedown", "#mention-options [role=option]", (option, event) => {
    event.preventDefault();
    insertMention(option);
    activeField.focus();
  });
}
