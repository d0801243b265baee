// The page's controls, and the life cycle of a tagging run.

import { fetchSamples, tagLines } from "./api.js";
import { createElement, formatCount, getElement } from "./dom.js";
import { getInput, initializeEditor, replaceInput, restoreText } from "./editor.js";
import { readTextFile, saveCsv, saveJsonl } from "./files.js";
import * as models from "./models.js";
import { getLanguageNotes, getWrappingNotes, parseLines } from "./results.js";
import { clearLines, initializeViewer, showLines } from "./viewer.js";

const STALL_MESSAGE = "The server is not answering. It may be busy or stopped. The page is still waiting for it.";

/** The `AbortController` of the run in progress. */
let activeRun = null;
/** The finished run that is on screen: its input, its model and its batches. */
let displayedRun = null;
let samples = {};

function setText(id, text) {
  getElement(id).textContent = text;
}

function reportStall() {
  setText("problem", STALL_MESSAGE);
}

/** Wrap `handler` so that its errors are shown in the page. */
function reportErrors(handler) {
  return async (event) => {
    try {
      await handler(event);
    } catch (error) {
      if (error.name !== "AbortError") setText("problem", error.message);
    }
  };
}

function addListener(id, eventType, handler) {
  getElement(id).addEventListener(eventType, reportErrors(handler));
}

function setActiveRun(controller) {
  activeRun?.abort();
  activeRun = controller;
  getElement("stop").hidden = !controller;
}

function stopRun(reason) {
  if (!activeRun) return;
  setActiveRun(null);
  setText("problem", "");
  setText("status", reason);
}

async function tagInput() {
  const controller = new AbortController();
  setActiveRun(controller);
  displayedRun = null;
  clearLines();
  setText("problem", "");
  setText("status", "Tagging…");
  getElement("notes").replaceChildren();
  updateStaleState();
  let run;
  try {
    run = await requestEntities(getInput(), controller.signal);
    controller.signal.throwIfAborted();
  } catch (error) {
    if (controller.signal.aborted) return; // Whatever stopped or replaced this run now owns the status.
    setActiveRun(null);
    setText("status", "");
    throw error;
  }
  setActiveRun(null);
  await showRun(run);
}

/** Return the request's optional fields. One that is not set is undefined, which JSON leaves out. */
function getOptions() {
  const hasAllLabels = getElement("all-labels").checked && !getElement("all-labels-option").hidden;
  return { date: getElement("date").value || undefined, labels: hasAllLabels ? "all" : undefined };
}

/** Offer the labels that the selected model has but leaves out by default. */
function updateLabelOption() {
  const model = models.findModel(models.getSelectedModelName());
  const optionalLabels = model?.available_labels.filter((label) => !model.labels.includes(label)) ?? [];
  getElement("all-labels-option").hidden = optionalLabels.length === 0;
  setText("optional-labels", optionalLabels.join(", "));
}

async function requestEntities({ text, sourceName }, signal) {
  if (!text.trim()) throw new Error("There is no text yet. Paste some, or open a file.");
  if (!getElement("date").validity.valid) throw new Error("The date is incomplete. Complete it, or clear it.");
  const { limits } = await refreshModels({ signal, onStall: reportStall });
  const modelName = models.getSelectedModelName();
  const model = models.findModel(modelName);
  if (!model) throw new Error(`The server no longer has the model ${modelName}. Choose another.`);
  const lines = text.replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/);
  const options = getOptions();
  const settings = { model: modelName, ...options };
  const batches = [];
  let taggedLineCount = 0;
  for await (const batch of tagLines(lines, { settings, sourceName, limits, signal, onStall: reportStall })) {
    signal.throwIfAborted();
    if (batch.modelVersion !== model.version) throw new Error("The server's model changed during the run. Try again.");
    batches.push(batch);
    taggedLineCount += batch.lineCount;
    setText("problem", "");
    setText("status", `Tagging… ${Math.floor((100 * taggedLineCount) / lines.length)}%`);
  }
  return { text, sourceName, model, options, batches, lineCount: lines.length };
}

function showRun(run) {
  displayedRun = run;
  const lines = parseLines(run.batches);
  const entityCount = lines.reduce((count, { entities }) => count + entities.length, 0);
  const counts = `${formatCount(entityCount, "entity", "entities")} in ${formatCount(run.lineCount, "line", "lines")}`;
  const source = run.sourceName ? ` of ${run.sourceName}` : "";
  const hint = entityCount ? " Select one for its details." : "";
  setText("status", `${counts}${source}, found by the model ${run.model.version}.${hint}`);
  const notes = [...getLanguageNotes(run.batches, lines, run.model), ...getWrappingNotes(run)];
  getElement("notes").replaceChildren(...notes.map((note) => createElement("p", { className: "note" }, note)));
  updateStaleState();
  return showLines(lines);
}

/** Return why the displayed results do not describe the current text and model, or "" if they do. */
function getStaleReason() {
  if (!displayedRun) return "";
  if (displayedRun.text !== getInput().text) return "the text has changed";
  const { date, labels } = getOptions();
  if (displayedRun.options.date !== date) return "the date has changed";
  if (displayedRun.options.labels !== labels) return "the labels have changed";
  const model = models.findModel(models.getSelectedModelName());
  return model?.version === displayedRun.model.version ? "" : "the model has changed";
}

function updateStaleState() {
  const reason = getStaleReason();
  setText("stale", reason && `These results are out of date: ${reason}. Press Find entities to update them.`);
  getElement("results").classList.toggle("stale", Boolean(reason));
  for (const id of ["csv", "jsonl"]) getElement(id).disabled = Boolean(reason) || !displayedRun;
}

function handleTextChange() {
  stopRun("Stopped, because the text changed. Press Find entities to start again.");
  updateStaleState();
}

async function refreshModels(options) {
  const catalogue = await models.refreshCatalogue(options);
  for (const button of getElement("samples").querySelectorAll("button")) {
    button.hidden = models.findModelsForLanguage(button.lang).length === 0;
  }
  getElement("samples").hidden = !getElement("samples").querySelector("button:not([hidden])");
  updateLabelOption();
  updateStaleState();
  return catalogue;
}

/** Refresh the menu in the background. A failure is reported by the next run, which refreshes it too. */
function refreshModelsSilently() {
  refreshModels().catch(() => {});
}

function tagSample(lang) {
  const modelNames = models.findModelsForLanguage(lang).map(({ name }) => name);
  if (!modelNames.includes(models.getSelectedModelName())) models.selectModel(modelNames[0]);
  replaceInput({ text: samples[lang].text, origin: "sample" });
  return tagInput();
}

/** Open and tag a file. If it is unreadable or empty, the current text and results stay. */
async function openFiles(files) {
  if (files.length > 1) throw new Error("That is more than one file. Drop them one at a time.");
  const [file] = files;
  const text = await readTextFile(file);
  if (!text.trim()) throw new Error(`${file.name} has no text.`);
  replaceInput({ text, origin: "file", sourceName: file.name });
  await tagInput();
}

async function handleFileSelection({ target }) {
  const files = [...target.files];
  target.value = ""; // Otherwise selecting the same file again fires no event.
  if (files.length) await openFiles(files);
}

async function handleDragEvent(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dropping", event.type === "dragover");
  if (event.type === "drop") await openFiles(event.dataTransfer.files);
}

function addListeners() {
  addListener("form", "submit", (event) => {
    event.preventDefault();
    return tagInput();
  });
  addListener("text", "keydown", async ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) await tagInput();
  });
  for (const id of ["model", "all-labels"]) {
    addListener(id, "change", async () => {
      updateLabelOption();
      if (displayedRun || activeRun) await tagInput();
    });
  }
  addListener("date", "input", updateStaleState);
  addListener("restore", "click", () => {
    restoreText();
    handleTextChange();
  });
  addListener("stop", "click", () => stopRun("Stopped."));
  addListener("open", "click", () => getElement("file").click());
  addListener("file", "change", handleFileSelection);
  addListener("csv", "click", () => saveCsv(displayedRun));
  addListener("jsonl", "click", () => saveJsonl(displayedRun));
  addListener("model", "focus", refreshModelsSilently);
  window.addEventListener("focus", refreshModelsSilently);
  for (const eventType of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(eventType, reportErrors(handleDragEvent));
  }
}

async function initializePage() {
  initializeEditor(handleTextChange);
  initializeViewer();
  addListeners();
  try {
    samples = await fetchSamples({ onStall: reportStall });
    for (const [lang, { title, languageName }] of Object.entries(samples)) {
      const button = createElement("button", { type: "button", lang, title: `${languageName} example` }, title);
      button.addEventListener("click", reportErrors(() => tagSample(lang)));
      getElement("samples").append(button);
    }
    await refreshModels({ onStall: reportStall });
    if (getElement("problem").textContent === STALL_MESSAGE) setText("problem", "");
  } finally {
    getElement("submit").disabled = false;
  }
}

reportErrors(initializePage)();
