// DOM and formatting utilities. Strings only become text nodes and properties, so markup in them is never parsed.

const NUMBER_FORMAT = new Intl.NumberFormat("en");

export function getElement(id) {
  return document.getElementById(id);
}

/** Create an element with `properties` and `children`. Null and undefined children are skipped. */
export function createElement(tagName, properties, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children.filter((child) => child !== null && child !== undefined));
  return element;
}

export function formatNumber(number) {
  return NUMBER_FORMAT.format(number);
}

export function formatCount(count, singular, plural) {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}
