"""Write src/namkosh/text/characters.json from Python's Unicode database and the spelling facts below.

Models store keys made with that file, so a change to it is a change to the model format. It was built from
Unicode 14.0. A later database also classifies the code points that have been assigned since, so review the difference.
"""

import itertools
import json
import sys
import unicodedata
from pathlib import Path

from namkosh.text import characters

HOMOGLYPHS = {
    "'": "‘’ʼ`´′",
    '"': "“”„″«»",
    "-": "‐‑‒–−",
    "।": "|৷॥෴",
    ":": "ঃः",
    ".": "॰৽",
    "র": "ৰ",
    "ব": "ৱ",
    "ত্": "ৎ",
}
NONSTANDARD_COMPOSITIONS = {
    "অা": "আ", "াে": "ো", "ৗে": "ৌ", "ব়": "র",
    "अा": "आ", "आे": "ओ", "आै": "औ", "अो": "ओ", "अौ": "औ", "एे": "ऐ", "ाे": "ो", "ाै": "ौ", "ाॅ": "ॉ", "आॅ": "ऑ", "अॉ": "ऑ",
    "අා": "ආ", "අැ": "ඇ", "අෑ": "ඈ", "උෟ": "ඌ", "එ්": "ඒ", "එෙ": "ඓ", "ඔ්": "ඕ", "ඔෟ": "ඖ",
    "ෙෙ": "ෛ", "ෘෘ": "ෲ", "ේා": "ෝ", "ාෙ": "ො",
}  # fmt: skip
CHARACTERS_BY_FLAG = {
    characters.SENTENCE_TERMINATOR: "।॥৷෴|?!？！。",
    characters.NEWLINE: "\n\r\x0b\x0c\x85\u2028\u2029",
    characters.CLOSING_PUNCTUATION: "'\"",
    characters.LONG_VOWEL: "ােোৌীाेोौी",
}


def compute_flags(character: str) -> int:
    code_point = ord(character)
    category = unicodedata.category(character)
    name = unicodedata.name(character, "")
    flags = sum(flag for flag, members in CHARACTERS_BY_FLAG.items() if character in members)
    if character.isspace() or category == "Cc":
        return flags | characters.SPACE
    if category in ("Cf", "Me") or "VARIATION SELECTOR" in name or code_point == 0x34F:
        return characters.INVISIBLE
    script = sum(flag for script, flag in characters.SCRIPT_FLAGS.items() if name.startswith(script.upper()))
    if category == "Nd":
        return characters.DIGIT | script
    if category[0] in "LM" and character not in "ʼঃः":
        case = {"Lu": characters.UPPER, "Ll": characters.LOWER}.get(category, 0)
        return (
            flags
            | characters.LETTER
            | script
            | case
            | (characters.VIRAMA if unicodedata.combining(character) == 9 else 0)
        )
    if (category in ("So", "Co", "Cs", "Cn") and character not in "°℃℉№") or "EMOJI" in name:
        return characters.EMOJI
    return flags | characters.PUNCTUATION | (characters.CLOSING_PUNCTUATION if category in ("Pe", "Pf") else 0)


def fold_character(character: str) -> str:
    for target, sources in HOMOGLYPHS.items():
        if character in sources:
            return target
    if unicodedata.category(character) == "Nd":
        return str(unicodedata.digit(character))
    normalized = unicodedata.normalize(
        "NFKC" if "FULLWIDTH" in unicodedata.name(character, "") else "NFC", character
    ).lower()
    return normalized if len(normalized) == 1 else character


def list_compositions() -> dict[str, str]:
    compositions = {}
    for character in map(chr, range(characters.FOLD_TABLE_SIZE)):
        parts = unicodedata.decomposition(character).split()
        if len(parts) == 2 and not parts[0].startswith("<") and fold_character(character) == character:
            compositions["".join(chr(int(part, 16)) for part in parts)] = character
    return compositions | NONSTANDARD_COMPOSITIONS


def main() -> None:
    flag_table = [compute_flags(chr(code_point)) for code_point in range(sys.maxunicode + 1)]
    compositions = list_compositions()
    for first, second in compositions:
        flag_table[ord(first)] |= characters.COMPOSITION_FIRST
        flag_table[ord(second)] |= characters.COMPOSITION_SECOND
    runs = [(flags, len(list(run))) for flags, run in itertools.groupby(flag_table)]
    folds = {
        code_point: fold_character(chr(code_point))
        for code_point in range(characters.FOLD_TABLE_SIZE)
        if fold_character(chr(code_point)) != chr(code_point)
    }
    data = {
        "classes": [flags for flags, _ in runs],
        "run_lengths": [length for _, length in runs],
        "folded": list(folds),
        "folds": [
            sum(ord(character) << 16 * index for index, character in enumerate(target)) for target in folds.values()
        ],
        "pairs": sorted(
            ord(first) << 42 | ord(second) << 21 | ord(character) for (first, second), character in compositions.items()
        ),
    }
    Path(characters.__file__).with_suffix(".json").write_text(json.dumps(data, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
