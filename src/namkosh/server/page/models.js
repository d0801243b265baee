// The model menu, kept in step with the server's catalogue.

import { fetchCatalogue } from "./api.js";
import { getElement } from "./dom.js";

const menu = getElement("model");
let catalogue = { models: [] };

/** Fetch the catalogue and update the menu. A selected model that is no longer served stays, marked, and selected. */
export async function refreshCatalogue(options) {
  catalogue = await fetchCatalogue(options);
  const selectedName = menu.value;
  const menuOptions = catalogue.models.map((model) => new Option(describeModel(model), model.name));
  if (selectedName && !findModel(selectedName)) {
    const missingOption = new Option(`${selectedName} (no longer available)`, selectedName);
    missingOption.disabled = true;
    menuOptions.push(missingOption);
  }
  // Replacing the options would close the menu while the user is choosing.
  if (serializeOptions(menuOptions) !== serializeOptions([...menu.options])) {
    menu.replaceChildren(...menuOptions);
    menu.value = selectedName || catalogue.models[0].name;
  }
  return catalogue;
}

function serializeOptions(options) {
  return JSON.stringify(options.map(({ text, value }) => [text, value]));
}

export function describeModel({ name, language_name: languageName }) {
  return `${languageName ?? "Detect the language"} (${name})`;
}

export function findModel(name) {
  return catalogue.models.find((model) => model.name === name);
}

/** Return the models that can tag the language `code`. */
export function findModelsForLanguage(code) {
  return catalogue.models.filter(({ lang }) => lang === code || lang === null);
}

export function getSelectedModelName() {
  return menu.value;
}

export function selectModel(name) {
  if (findModel(name)) menu.value = name;
}
