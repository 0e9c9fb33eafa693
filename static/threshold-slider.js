"use strict";

// The URL holds the slider's step, so that Back, Reload and a form's redirect return to it.
document.addEventListener("input", ({ target }) => {
  if (target.id !== "step") return;
  const url = new URL(location);
  url.search = new URLSearchParams({ step: target.value });
  history.replaceState(history.state, "", url);
});

// A page from the browser's cache may have been left before its list was updated.
addEventListener("pageshow", () => {
  const slider = document.getElementById("step");
  slider.value = new URLSearchParams(location.search).get("step") ?? slider.defaultValue;
  if (slider.value !== document.getElementById("at-threshold").dataset.step) {
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }
});
