// The results section: its pages, the selected entity, and keyboard navigation.

import { formatNumber, getElement } from "./dom.js";
import * as rendering from "./rendering.js";
import { paginateLines } from "./results.js";

const narrowScreen = matchMedia("(max-width: 44rem)");
const highlightedText = getElement("marked");
const detailsCard = getElement("details");
const table = getElement("entity-table");
const pageMenu = getElement("page");

let pages = [];
let selectedMark = null;
/** Incremented to cancel the rendering of an earlier page. */
let renderGeneration = 0;

export function showLines(lines) {
  const labelCounts = rendering.countLabels(lines);
  getElement("legend").replaceChildren(...rendering.createLegend(labelCounts));
  getElement("label-key").replaceChildren(...rendering.createLabelKey(labelCounts));
  for (const id of ["listing", "label-help", "to-table"]) getElement(id).hidden = labelCounts.length === 0;
  pages = paginateLines(lines);
  pageMenu.replaceChildren(...pages.map((blocks, index) => new Option(describePage(blocks, index), index)));
  getElement("pagination").hidden = pages.length === 1;
  getElement("results").hidden = false;
  return showPage(0);
}

export function clearLines() {
  pages = [];
  clearPage();
  getElement("results").hidden = true;
}

function describePage(blocks, index) {
  const firstLine = formatNumber(blocks[0][0].line.number);
  const lastLine = formatNumber(blocks.at(-1).at(-1).line.number);
  return `${index + 1} of ${pages.length}: lines ${firstLine} to ${lastLine}`;
}

function clearPage() {
  renderGeneration++;
  selectedMark = null;
  detailsCard.replaceChildren();
  highlightedText.after(detailsCard);
  highlightedText.replaceChildren();
  table.replaceChildren(table.tHead);
}

/** Render a page, yielding to the event loop regularly so that the controls stay responsive. */
async function showPage(pageIndex) {
  clearPage();
  const generation = renderGeneration;
  pageMenu.value = pageIndex;
  getElement("next-page").hidden = pageIndex === pages.length - 1;
  let deadline = performance.now() + 100;
  for (const block of pages[pageIndex]) {
    highlightedText.append(rendering.createTextBlock(block));
    table.append(rendering.createTableBlock(block));
    if (!selectedMark) selectMark(highlightedText.querySelector("mark"), { showDetails: !narrowScreen.matches });
    if (performance.now() > deadline) {
      await new Promise((resolve) => setTimeout(resolve));
      if (generation !== renderGeneration) return;
      deadline = performance.now() + 100;
    }
  }
}

/** Only the selected mark is a tab stop, so that Tab does not visit them all. */
function selectMark(mark, { showDetails }) {
  if (!mark) return;
  if (selectedMark) Object.assign(selectedMark, { tabIndex: -1, className: "" });
  selectedMark = Object.assign(mark, { tabIndex: 0, className: showDetails ? "selected" : "" });
  if (!showDetails) return;
  const previousTop = mark.getBoundingClientRect().top;
  detailsCard.replaceChildren(...rendering.createDetails(rendering.entitiesByMark.get(mark)));
  positionDetailsCard();
  if (narrowScreen.matches) scrollBy(0, mark.getBoundingClientRect().top - previousTop);
}

/** On a narrow screen the card goes in the text's flow, below the selected mark's line, so that it covers nothing. */
function positionDetailsCard() {
  const isInline = narrowScreen.matches && selectedMark;
  const anchor = isInline ? (selectedMark.closest("p > mark") ?? selectedMark) : highlightedText;
  if (anchor.nextSibling !== detailsCard) anchor.after(detailsCard);
}

function revealDetailsCard() {
  if (!narrowScreen.matches) return;
  detailsCard.scrollIntoView({ block: "nearest" });
  selectedMark.scrollIntoView({ block: "nearest" });
}

function handleNavigationKey(event) {
  if (event.altKey || event.metaKey || !event.target.matches("mark")) return;
  const marks = [...highlightedText.querySelectorAll("mark")];
  const index = marks.indexOf(selectedMark);
  const targetIndex = {
    ArrowRight: index + 1,
    ArrowDown: index + 1,
    ArrowLeft: index - 1,
    ArrowUp: index - 1,
    Home: 0,
    End: marks.length - 1,
  }[event.key];
  if (targetIndex === undefined) return;
  event.preventDefault();
  marks[targetIndex]?.focus();
}

function scrollToSection(id) {
  getElement(id).focus({ preventScroll: true });
  getElement(id).scrollIntoView();
}

export function initializeViewer() {
  // A pointer selects on click, not on press: moving the card between press and release would change the target.
  highlightedText.addEventListener("focusin", ({ target }) => {
    if (!target.matches("mark:focus-visible")) return;
    selectMark(target, { showDetails: true });
    revealDetailsCard();
  });
  highlightedText.addEventListener("click", ({ target }) => {
    if (!target.matches("mark")) return;
    selectMark(target, { showDetails: true });
    revealDetailsCard();
  });
  highlightedText.addEventListener("keydown", handleNavigationKey);
  narrowScreen.addEventListener("change", positionDetailsCard);
  pageMenu.addEventListener("change", () => showPage(Number(pageMenu.value)));
  getElement("next-page").addEventListener("click", () => {
    showPage(Number(pageMenu.value) + 1);
    scrollToSection("highlights");
  });
  getElement("to-table").addEventListener("click", () => scrollToSection("listing"));
  getElement("to-text").addEventListener("click", () => scrollToSection("highlights"));
}
