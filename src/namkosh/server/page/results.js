// The results of one run: its lines, its summary, and its division into pages.

import { formatCount } from "./dom.js";

// Rendering cost is measured in entities, and a line or 200 characters each cost about as much as one.
const CHARACTERS_PER_COST_UNIT = 200;
const MAX_SEGMENT_COST = 200;
const MAX_PAGE_COST = 40_000;

/** Parse `batches` into lines whose entities have their label, value and link described in words. */
export function parseLines(batches) {
  const lines = [];
  for (const batch of batches) {
    const labels = new Map(batch.labels.map((label) => [label.label, label]));
    const links = new Map(batch.links.map((link) => [link.id, link]));
    for (const [lineIndex, json] of batch.jsonl.split("\n").slice(0, -1).entries()) {
      const { text, lang, entities } = JSON.parse(json);
      for (const [entityIndex, entity] of entities.entries()) {
        entity.lang = lang ?? "";
        entity.labelInfo = labels.get(entity.label);
        entity.linkInfo = links.get(entity.link);
        entity.valueText = batch.values[lineIndex][entityIndex];
      }
      lines.push({ number: batch.lineNumbers[lineIndex], text, lang: lang ?? "", entities });
    }
  }
  return lines;
}

/** Return the notes about lines that are not in the language of `model`. */
export function getLanguageNotes(batches, lines, model) {
  const countsByName = new Map();
  let unknownCount = 0;
  if (model.lang === null) {
    unknownCount = lines.filter(({ text, lang }) => !lang && /\p{L}/u.test(text)).length;
  } else if (model.language_name !== model.lang) {
    // Only a language with a built-in table has a name, and only such a language can be detected.
    for (const { code, name, count } of batches.flatMap(({ languages }) => languages)) {
      if (code === null) unknownCount += count;
      else if (code !== model.lang) countsByName.set(name, (countsByName.get(name) ?? 0) + count);
    }
  }
  const notes = [];
  if (countsByName.size) {
    const count = [...countsByName.values()].reduce((total, languageCount) => total + languageCount);
    const names = new Intl.ListFormat("en", { type: "disjunction" }).format(countsByName.keys());
    notes.push(
      `${formatCount(count, "line seems", "lines seem")} to be in ${names}, but this model is for ` +
        `${model.language_name}, so entities may be missing. If so, choose another model.`,
    );
  }
  if (unknownCount) {
    notes.push(
      `${formatCount(unknownCount, "line is", "lines are")} in none of the languages that Namkosh reads. If it ` +
        "should be, it may use a legacy font such as Bijoy or FM Abhaya: convert it to Unicode.",
    );
  }
  return notes;
}

/** Return the note about entities that cross a line break, which is joined in pasted text but not in a file. */
export function getWrappingNotes({ batches, sourceName }) {
  const count = batches.reduce((total, { splitEntityCount }) => total + splitEntityCount, 0);
  if (!count) return [];
  const breaks = `${formatCount(count, "line break", "line breaks")} that may be inside a name or an amount`;
  if (!sourceName) return [`Joined the lines at ${breaks}.`];
  return [`${sourceName} has ${breaks}. Each line of a file is a separate text; paste the text to join wrapped lines.`];
}

/** Split `lines` into pages, each a list of blocks, each a list of segments. A browser lays out only visible blocks. */
export function paginateLines(lines) {
  const blocks = groupByCost(lines.flatMap(splitLine), MAX_SEGMENT_COST);
  return groupByCost(blocks, MAX_PAGE_COST).map((page) => page.items.map((block) => block.items));
}

function groupByCost(items, maxCost) {
  const groups = [];
  for (const item of items) {
    if (!groups.length || groups.at(-1).cost >= maxCost) groups.push({ items: [], cost: 0 });
    groups.at(-1).items.push(item);
    groups.at(-1).cost += item.cost;
  }
  return groups;
}

/** Split a very long line into segments, each starting at an entity that overlaps no earlier one. */
function splitLine(line) {
  const segments = [{ line, start: 0, entities: [] }];
  let maxEnd = 0;
  for (const entity of line.entities) {
    if (segments.at(-1).entities.length >= MAX_SEGMENT_COST && entity.start >= maxEnd) {
      segments.push({ line, start: entity.start, entities: [] });
    }
    segments.at(-1).entities.push(entity);
    maxEnd = Math.max(maxEnd, entity.end);
  }
  // Offsets count code points, but a string's indices count UTF-16 units. They differ only if there are surrogates.
  const codePoints = /[\u{10000}-\u{10ffff}]/u.test(line.text) ? Array.from(line.text) : null;
  line.sliceText = (start, end) => (codePoints ? codePoints.slice(start, end).join("") : line.text.slice(start, end));
  for (const [index, segment] of segments.entries()) {
    segment.end = segments[index + 1]?.start ?? (codePoints ?? line.text).length;
    segment.cost = 1 + segment.entities.length + (segment.end - segment.start) / CHARACTERS_PER_COST_UNIT;
  }
  return segments;
}
