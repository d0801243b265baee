// Reading the user's file, and saving downloads.

const MAX_FILE_BYTES = 20_000_000;
const OBJECT_URL_LIFETIME_MS = 60_000;
const UTF16_BYTE_ORDER_MARKS = new Map([
  ["255,254", "utf-16le"],
  ["254,255", "utf-16be"],
]);
const DOCUMENT_SIGNATURES = new Map([
  [/^%PDF-/, "a PDF file"],
  [/^\{\\rtf/, "an RTF file"],
  [/^PK\x03\x04/, "a Word, Excel or ZIP file"],
  [/^(\xef\xbb\xbf)?\s*<(!doctype html|html[\s>])/i, "an HTML file"],
]);

/** Return the text of `file`, which must be UTF-8, or UTF-16 with a byte-order mark. */
export async function readTextFile(file) {
  if (file.size > MAX_FILE_BYTES) {
    throw new Error(`${file.name} is over the page's limit of ${MAX_FILE_BYTES / 1e6} MB. Use the command namkosh tag.`);
  }
  const buffer = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read. Choose a text file, not a folder.`);
  });
  const bytes = new Uint8Array(buffer);
  const header = String.fromCharCode(...bytes.subarray(0, 100));
  for (const [signature, fileType] of DOCUMENT_SIGNATURES) {
    if (signature.test(header)) throw new Error(`${file.name} is ${fileType}, not plain text. Paste its text here.`);
  }
  const text = decodeText(bytes);
  if (text === null || text.includes("\0")) {
    throw new Error(`${file.name} is not UTF-8 or UTF-16 text. Save it as plain text in UTF-8, or paste its text here.`);
  }
  return text;
}

function decodeText(bytes) {
  const encoding = UTF16_BYTE_ORDER_MARKS.get(bytes.subarray(0, 2).join()) ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return null;
  }
}

export function saveJsonl({ batches, sourceName }) {
  saveFile(batches.map(({ jsonl }) => jsonl), getDownloadName(sourceName, "jsonl"), "application/jsonl");
}

/** Each batch is a complete CSV file, so the header row of all but the first is dropped. */
export function saveCsv({ batches, sourceName }) {
  const parts = batches.map(({ csv }, index) => (index ? csv.slice(csv.indexOf("\n") + 1) : csv));
  saveFile(parts, getDownloadName(sourceName, "csv"), "text/csv");
}

function getDownloadName(sourceName, extension) {
  return sourceName ? `${sourceName.replace(/\.[^.]*$/, "")}-entities.${extension}` : `entities.${extension}`;
}

function saveFile(parts, fileName, mediaType) {
  const url = URL.createObjectURL(new Blob(parts, { type: mediaType }));
  Object.assign(document.createElement("a"), { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), OBJECT_URL_LIFETIME_MS);
}
