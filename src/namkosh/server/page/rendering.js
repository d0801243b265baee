// Creation of the elements that show results: the legend, the highlighted text, the table and the details card.

import { createElement, formatNumber } from "./dom.js";

/** The entity that each `mark` element highlights. */
export const entitiesByMark = new WeakMap();

function applyLabelColor(element, { hue }) {
  element.style.setProperty("--hue", hue);
  return element;
}

function createChip(labelInfo, text = labelInfo.name) {
  return applyLabelColor(createElement("b", { className: "chip", title: labelInfo.explanation ?? "" }, text), labelInfo);
}

function createLabel({ labelInfo, subtype }) {
  const subtypeElement = subtype && subtype !== labelInfo.name ? createElement("small", {}, subtype) : null;
  return createElement("span", {}, createChip(labelInfo), subtypeElement);
}

function createLink({ url }, text) {
  return url ? createElement("a", { href: url, target: "_blank", rel: "noreferrer" }, text) : text;
}

/** Return the labels of the entities in `lines` with their counts, most frequent first. */
export function countLabels(lines) {
  const entitiesByLabel = Map.groupBy(lines.flatMap(({ entities }) => entities), ({ label }) => label);
  const counts = [...entitiesByLabel.values()].map((entities) => ({ ...entities[0].labelInfo, count: entities.length }));
  return counts.sort((first, second) => second.count - first.count);
}

export function createLegend(labelCounts) {
  return labelCounts.map((labelInfo) =>
    createElement("li", {}, createChip(labelInfo, `${labelInfo.name} ${formatNumber(labelInfo.count)}`)),
  );
}

/** Create the definitions of the labels, with the codes that downloads use. */
export function createLabelKey(labelCounts) {
  return labelCounts.flatMap((labelInfo) => [
    createElement("dt", {}, createChip(labelInfo)),
    createElement("dd", {}, `${labelInfo.explanation ?? "A label of this model"}. In downloads: ${labelInfo.label}`),
  ]);
}

/** Create the contents of the details card for `entity`. */
export function createDetails(entity) {
  const { lang, linkInfo, valueText } = entity;
  const fields = {
    Label: createLabel(entity),
    Meaning: entity.labelInfo.explanation,
    Name: !valueText && entity.name && createElement("span", { lang }, entity.name),
    "Full name": entity.canonical && entity.canonical !== entity.name && createElement("span", { lang }, entity.canonical),
    Value: valueText,
    Confidence: formatScore(entity.score),
    Entry: linkInfo?.name && [linkInfo.name, linkInfo.description].filter(Boolean).join(", "),
    Within: linkInfo?.parentName,
    Link: linkInfo && createLink(linkInfo, linkInfo.reference),
  };
  const items = Object.entries(fields)
    .filter(([, content]) => content)
    .flatMap(([name, content]) => [createElement("dt", {}, name), createElement("dd", {}, content)]);
  return [createElement("h2", { lang }, entity.text), createElement("dl", {}, ...items)];
}

function formatScore(score) {
  return `${Math.round(100 * score)}%`;
}

function describeEntry({ name, parentName, reference }) {
  if (!name) return reference;
  return parentName && parentName !== name ? `${name}, ${parentName}` : name;
}

function createTableRow(entity) {
  const { lang, linkInfo } = entity;
  const name = entity.canonical ?? entity.name;
  return createElement(
    "tr",
    {},
    createElement("td", { lang }, entity.text),
    createElement("td", {}, createLabel(entity)),
    createElement("td", { lang }, entity.valueText ?? (name === entity.text ? null : name)),
    createElement("td", {}, linkInfo && createLink(linkInfo, describeEntry(linkInfo))),
    createElement("td", {}, formatScore(entity.score)),
  );
}

export function createTableBlock(segments) {
  const entities = segments.flatMap((segment) => segment.entities);
  const block = createElement("tbody", {}, ...entities.map(createTableRow));
  block.style.setProperty("--row-count", entities.length);
  return block;
}

export function createTextBlock(segments) {
  const block = createElement("div", {}, ...segments.map(createParagraph));
  block.style.setProperty("--row-count", segments.length);
  return block;
}

/** Create a paragraph with nested marks. An entity that crosses the end of another gets two, and the last its label. */
function createParagraph({ line, start: segmentStart, end: segmentEnd, entities }) {
  const paragraph = createElement("p", { lang: line.lang, dir: "auto" });
  const offsets = new Set([segmentStart, segmentEnd, ...entities.flatMap(({ start, end }) => [start, end])]);
  const boundaries = [...offsets].sort((first, second) => first - second);
  const openMarks = [];
  let activeEntities = [];
  let nextEntityIndex = 0;
  for (let index = 1; index < boundaries.length; index++) {
    const start = boundaries[index - 1];
    const end = boundaries[index];
    activeEntities = activeEntities.filter((entity) => entity.end > start);
    while (entities[nextEntityIndex]?.start === start) activeEntities.push(entities[nextEntityIndex++]);
    for (const entity of activeEntities.slice(openMarks.length)) {
      const mark = applyLabelColor(createElement("mark", { tabIndex: -1 }), entity.labelInfo);
      entitiesByMark.set(mark, entity);
      (openMarks.at(-1) ?? paragraph).append(mark);
      openMarks.push(mark);
    }
    (openMarks.at(-1) ?? paragraph).append(line.sliceText(start, end));
    closeMarks(openMarks, end);
  }
  return paragraph;
}

/** Pop `openMarks` until none of their entities ends at `offset`. */
function closeMarks(openMarks, offset) {
  while (openMarks.some((mark) => entitiesByMark.get(mark).end === offset)) {
    const mark = openMarks.pop();
    const entity = entitiesByMark.get(mark);
    if (entity.end === offset) mark.dataset.label = entity.labelInfo.name;
  }
}
