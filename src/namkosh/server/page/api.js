// Requests to the server. URLs are relative, so the page also works under a proxy's path prefix.

const MAX_REQUEST_CHARACTERS = 100_000;
const MAX_JSON_BYTES_PER_CHARACTER = 6;
const MAX_LOOKBACK_LINES = 30;
const MAX_ATTEMPTS = 5;
const RETRY_DELAY_MS = 1000;
const STALL_TIMEOUT_MS = 5000;
const PAGE_MEDIA_TYPE = "application/vnd.namkosh.page+json";

/** Fetch `path` as JSON, retrying after status 429. `onStall` is called if the response is overdue. */
async function fetchJson(path, { onStall, ...options } = {}) {
  const stallTimer = onStall && setTimeout(onStall, STALL_TIMEOUT_MS);
  try {
    for (let attempt = 1; ; attempt++) {
      const response = await fetch(path, options).catch(rethrowAsConnectionError);
      if (response.ok) return await response.json().catch(rethrowAsConnectionError);
      if (response.status !== 429 || attempt === MAX_ATTEMPTS) {
        const { detail } = await response.json().catch(() => ({}));
        throw new Error(detail ?? `The server responded with status ${response.status}.`);
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  } finally {
    clearTimeout(stallTimer);
  }
}

function rethrowAsConnectionError(error) {
  throw error.name === "AbortError" ? error : new Error("The server does not answer. Check that it is running.");
}

export function fetchCatalogue(options) {
  return fetchJson("v1/models", { ...options, cache: "no-store" });
}

export function fetchSamples(options) {
  return fetchJson("page/samples.json", options);
}

/** Yield the `[start, end)` index ranges of `lines` that each fit in one request under the server's `limits`. */
function* splitIntoRequests(lines, settings, limits) {
  const serverCapacity =
    (limits.max_bytes - JSON.stringify(settings).length) / MAX_JSON_BYTES_PER_CHARACTER - settings.model.length - 2;
  const maxCharacters = Math.min(MAX_REQUEST_CHARACTERS, serverCapacity);
  let start = 0;
  let characterCount = 0;
  for (const [index, line] of lines.entries()) {
    characterCount += line.length + 1;
    while (index > start && (characterCount > maxCharacters || index - start === limits.max_texts)) {
      const end = findRequestEnd(lines, start, index);
      yield [start, end];
      start = end;
      characterCount = lines.slice(start, index + 1).join("\n").length + 1;
    }
  }
  yield [start, lines.length];
}

/** Return `maxEnd`, or a nearby earlier index that follows a sentence's end, so that wrapped lines stay together. */
function findRequestEnd(lines, start, maxEnd) {
  for (let end = maxEnd; end > Math.max(start, maxEnd - MAX_LOOKBACK_LINES); end--) {
    if (/^$|[।॥.?!]$/.test(lines[end - 1].trimEnd())) return end;
  }
  return maxEnd;
}

/** Tag `lines`, and yield the batches that `page_results.py` encodes, each with the model's version. */
export async function* tagLines(lines, { settings, sourceName, limits, signal, onStall }) {
  for (const [start, end] of splitIntoRequests(lines, settings, limits)) {
    const headers = { "Content-Type": "application/json", Accept: PAGE_MEDIA_TYPE, "Namkosh-First-Line": start + 1 };
    if (sourceName) headers["Namkosh-Source"] = encodeURIComponent(sourceName.toWellFormed());
    const body = JSON.stringify({ texts: lines.slice(start, end), ...settings });
    const response = await fetchJson("v1/tag", { method: "POST", headers, body, signal, onStall });
    for (const batch of response.results) yield { ...batch, modelVersion: response.model };
  }
}
