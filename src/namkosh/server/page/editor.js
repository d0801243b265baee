// The input text. It survives a reload, and text that a sample or a file replaces can be restored.

import { getElement } from "./dom.js";

const MAX_EDITABLE_CHARACTERS = 100_000; // A longer file would make the text area slow.
const STORAGE_KEY = `namkosh-editor:${location.pathname}`;

const textArea = getElement("text");
const restoreButton = getElement("restore");
const defaultPlaceholder = textArea.placeholder;

/** `origin` is "user", "sample" or "file". Only a file has a `sourceName`. */
let input = { text: "", origin: "user" };
/** The user's own texts that were replaced, most recent last. */
let replacedTexts = [];
let hasUnsavedText = false;

export function getInput() {
  return input;
}

/** Replace the input with a sample or a file. */
export function replaceInput(newInput) {
  if (hasUserText()) replacedTexts.push(input.text);
  setInput(newInput);
}

/** Restore the most recently replaced text. The current text, if it is the user's, can be restored in its turn. */
export function restoreText() {
  const text = replacedTexts.pop();
  if (hasUserText()) replacedTexts.unshift(input.text);
  setInput({ text, origin: "user" });
  textArea.focus();
}

/** Load the saved state, and call `onChange` after each edit. */
export function initializeEditor(onChange) {
  const typedText = textArea.value; // The user may have typed before this script loaded.
  const savedState = loadState();
  if (savedState) ({ input, replacedTexts } = savedState);
  if (typedText && typedText !== input.text) replaceInput({ text: typedText, origin: "user" });
  else setInput(input);
  textArea.addEventListener("input", () => {
    input = { text: textArea.value, origin: "user" };
    textArea.placeholder = defaultPlaceholder;
    saveState();
    onChange();
  });
  window.addEventListener("beforeunload", (event) => {
    if (hasUnsavedText) event.preventDefault();
  });
}

function hasUserText() {
  return input.origin === "user" && input.text.trim() !== "";
}

function setInput(newInput) {
  input = newInput;
  const isEditable = input.origin !== "file" || input.text.length <= MAX_EDITABLE_CHARACTERS;
  textArea.value = isEditable ? input.text : "";
  textArea.placeholder = isEditable ? defaultPlaceholder : `${input.sourceName} is open, but is too long to edit here`;
  restoreButton.hidden = replacedTexts.length === 0;
  saveState();
}

function loadState() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    return null; // The browser's settings block storage.
  }
}

/** Save to session storage, which is private to the tab. If that fails, the browser confirms before leaving. */
function saveState() {
  hasUnsavedText = !storeState({ input, replacedTexts });
  if (hasUnsavedText) storeState({ input: { text: "", origin: "user" }, replacedTexts }); // Drop the outdated input.
}

function storeState(state) {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(state));
    return true;
  } catch {
    return false; // The state is over the quota, or storage is blocked.
  }
}
