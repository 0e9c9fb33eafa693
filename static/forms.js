"use strict";

// Sending forms: once, in order, with a current CSRF token, and without losing typed text.

// Signing in again, also in another tab, changes the token that the page was rendered with.
const getCsrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb === "get" || !getCsrfToken()) return;
  detail.headers["X-CSRFToken"] = getCsrfToken();
  detail.formData.delete("csrfmiddlewaretoken");
});

on("submit", "form[method=post]", (form, event) => {
  if (form.ariaBusy) return event.preventDefault(); // Enter was pressed twice.
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  const files = [...(form.querySelector("[type=file]")?.files ?? [])];
  if (files.reduce((bytes, file) => bytes + file.size, 0) > form.dataset.maxBytes) {
    event.preventDefault();
    toast(phrase("tooLarge").replace("{}", form.dataset.maxBytes / 2 ** 20));
  }
  if (event.defaultPrevented) return;
  const token = form.elements.csrfmiddlewaretoken;
  if (token) token.value = getCsrfToken() ?? token.value;
  if (form.hasAttribute("data-ordered")) return submitInOrder(form, event);
  saveSubmission(form, event.submitter);
  if (!event.submitter?.hasAttribute("data-downloads")) form.ariaBusy = "true";
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

// htmx drops a queued request once a response has replaced its element. This queue drops none.
let requestQueue = Promise.resolve();
let unsentRequestCount = 0;

function enqueueRequest(sendRequest) {
  unsentRequestCount += 1;
  const request = requestQueue.then(() => {
    unsentRequestCount -= 1;
    return sendRequest();
  });
  requestQueue = request.catch(() => toast(phrase("failed")));
  return requestQueue;
}

addEventListener("beforeunload", (event) => {
  if (unsentRequestCount) event.preventDefault();
});

// Returns the response. After showing an error it returns undefined, or null if there was no response.
async function postForm(url, body) {
  const headers = { "HX-Request": "true", "X-CSRFToken": getCsrfToken() };
  const response = await fetch(url, { method: "POST", body, headers, keepalive: true }).catch(() => null);
  if (!response) {
    toast(phrase("unreachable"));
    return null;
  }
  if (response.headers.has("HX-Redirect")) return location.assign(response.headers.get("HX-Redirect"));
  if (!response.ok) return showRequestError(response.headers.get("Content-Type"), await response.text());
  return response;
}

function showRequestError(contentType, body) {
  toast(contentType?.startsWith("text/plain") ? body : phrase("failed"));
}

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  showRequestError(xhr.getResponseHeader("Content-Type"), xhr.responseText);
});

document.addEventListener("htmx:sendError", () => toast(phrase("unreachable")));

const getFormAction = (form, submitter) => submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;

// The response replaces the element that has the form's id.
function submitInOrder(form, event) {
  event.preventDefault();
  const url = getFormAction(form, event.submitter);
  const body = new URLSearchParams(new FormData(form, event.submitter));
  enqueueRequest(async () => {
    const html = await (await postForm(url, body))?.text();
    const target = document.getElementById(form.id);
    if (html && target) htmx.swap(target, html, { swapStyle: "outerHTML" });
  });
}

// The last submission is kept in the tab until the next page shows whether the server took it.
function saveSubmission(form, submitter) {
  const isTyped = (field) => field.type === "textarea" || (field.type === "text" && field.value !== field.defaultValue);
  const typedFields = [...form.elements].filter((field) => isTyped(field) && field.value.trim());
  const hasPasswordOrFile = [...form.elements].some((field) => field.type === "password" || field.files?.length);
  if (!typedFields.length || hasPasswordOrFile || !document.getElementById("unsent-form")) return;
  const submission = {
    userId: document.getElementById("unsent-form").dataset.userId,
    action: getFormAction(form, submitter),
    entries: [...new FormData(form, submitter)].filter(([, value]) => typeof value === "string"),
    typedNames: typedFields.map((field) => field.name),
  };
  if (form.hasAttribute("data-unsent")) sessionStorage.removeItem("unsentSubmission");
  try {
    sessionStorage.setItem("lastSubmission", JSON.stringify(submission));
  } catch {
    // Over the storage quota, which must not stop the submission.
  }
}

function showUnsentSubmission({ action, entries, typedNames, userId }) {
  const template = document.getElementById("unsent-form");
  if (template?.dataset.userId !== userId) return; // Nobody is signed in, or someone else is.
  const form = template.content.firstElementChild.cloneNode(true);
  const [hiddenField, textField] = form.querySelectorAll("[data-field]");
  const fields = entries.map(([name, value]) => {
    const field = (typedNames.includes(name) ? textField : hiddenField).cloneNode();
    return Object.assign(field, { name, value });
  });
  hiddenField.remove();
  textField.replaceWith(...fields);
  form.setAttribute("action", action);
  document.getElementById("main").prepend(form);
}

addEventListener("pageshow", () => {
  const submission = sessionStorage.getItem("lastSubmission");
  sessionStorage.removeItem("lastSubmission");
  if (submission && document.querySelector("[data-submission-refused]")) {
    sessionStorage.setItem("unsentSubmission", submission);
  }
  const unsent = sessionStorage.getItem("unsentSubmission");
  document.querySelector("[data-unsent]")?.remove();
  if (unsent) showUnsentSubmission(JSON.parse(unsent));
});

on("click", "[data-discards-unsent]", () => {
  sessionStorage.removeItem("unsentSubmission");
  document.querySelector("[data-unsent]")?.remove();
});
