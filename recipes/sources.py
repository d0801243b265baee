"""The public data behind the shipped models, with every dev and test sentence removed from what is trained on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from namkosh.core.annotation import Corpus, Example
from namkosh.corpus import compute_fingerprint, read_corpus
from namkosh.io.files import read_lines, write_atomically, write_text
from namkosh.text import get_default_tokenizer
from namkosh.text.batch import iter_batches
from recipes.marked import StandoffRow, join_passages, read_composed, read_raw_lines, read_standoff_rows
from recipes.standoff import CORE_LABELS, LABELS, TextSet, build_span_array
from recipes.written import generate_corpus

LANGUAGES = ("bn", "as", "si", "hi", "brx")
LABEL_MAPPING = {
    **dict.fromkeys(("NEP", "PERSON"), "PER"),
    **dict.fromkeys(("NEL", "LOCATION"), "LOC"),
    **dict.fromkeys(("NEO", "ORGANIZATION"), "ORG"),
    **dict.fromkeys(("LANGUAGE", "RELIGION"), "GROUP"),
    "FESTIVAL": "EVENT",
    "LITERATURE": "WORK",
}


class GoldFiles(NamedTuple):
    train: str
    dev: str | None = None
    test: str | None = None


_SPLITS = ("bn-rifat", "bn-banglakit", "as-asner", "as-tourne", "si-multiner", "si-news", "si-ananya", "hi-hiner")
GOLD = {
    **{name: GoldFiles(*(f"splits/{name}/{part}.conll" for part in GoldFiles._fields)) for name in _SPLITS},
    "hi-ilner": GoldFiles(*(f"corpora/hi-ilner/Hindi-{part}.txt" for part in GoldFiles._fields)),
    "hi-hiner-validation": GoldFiles("corpora/hi-hiner/validation-11types.conll.gz"),
}
UNLABELLED_CORPORA = {
    "bn-multiconer": "corpora/bn-multiconer2023/clean-bn-train.conll",
    "bn-wikiann": "corpora/wikiann/bn-train.conll.gz",
    "hi-multiconer": "corpora/hi-multiconer2023/2023-train.conll.gz",
    "hi-wikiann": "corpora/wikiann/hi-train.conll.gz",
}
"""Corpora with automatic labels, of which only the text is used."""
NTREX_COLUMNS = {"bn": 1, "hi": 2, "si": 3}
WRITTEN_SENTENCE_COUNTS = {"bn": 20_000, "as": 12_000, "si": 6000, "hi": 6000}
HELD_OUT_LINES = {"bn-news": 12_000, "as-news": 1_000, "si-news-2021": 8_000}
"""How many of a raw file's last lines are kept from every model. Of a file not named here, the last twentieth is."""
_DEV_MARGIN_CHARACTERS = 1400
"""Lines this near a dev passage are mostly from its article, and would teach a model that passage's names."""
_MIN_SENTENCE_TOKENS = 5


class Sources:
    """Reads the public data in `data_directory`, and keeps derived files in `work_directory`."""

    def __init__(self, data_directory: Path, work_directory: Path) -> None:
        self.data_directory = data_directory
        self.work_directory = work_directory

    def export_raw_files(self, language: str) -> list[Path]:
        """Return files with the texts of `read_unlabelled_sets`, one a line, writing them on first use."""
        directory = self.work_directory / "raw" / language
        if not directory.exists():
            with write_atomically(directory) as temporary_directory:
                temporary_directory.mkdir()
                for text_set in self.read_unlabelled_sets(language):
                    with write_text(temporary_directory / f"{text_set.name}.txt") as file:
                        file.writelines(f"{text}\n" for text in text_set.texts if text.strip())
        return sorted(directory.iterdir())

    def read_published(self, name: str, part: str) -> Corpus:
        """Return one part of a gold corpus, as its authors labelled it."""
        return _read_corpus(self.data_directory / getattr(GOLD[name], part))

    def read_training_sets(self, language: str) -> list[TextSet]:
        """Return the gold, model-labelled and model-written sets, without repeats or any dev or test sentence."""
        labelled_rows = read_standoff_rows("labelled", language, self.data_directory)
        is_held_out = self._flag_held_out(row.example.text for row in labelled_rows)
        passages = join_passages([row for row, flag in zip(labelled_rows, is_held_out, strict=True) if not flag])
        text_sets = [_build_text_set(f"{language}-labelled", passages, LABELS)]
        marked_rows = read_standoff_rows("marked", language, self.data_directory)
        examples_by_name = {name: self.read_published(name, "train").examples for name in _list_gold_names(language)}
        examples_by_name[f"{language}-marked"] = [row.example for row in marked_rows]
        examples_by_name[f"{language}-composed"] = read_composed(language)
        seen_fingerprints = set()
        for name, examples in examples_by_name.items():
            kept = []
            for example in self._drop_held_out(examples):
                # Many of bn-banglakit's sentences were never labelled.
                if compute_fingerprint(example.text) not in seen_fingerprints and (
                    example.spans or name != "bn-banglakit"
                ):
                    seen_fingerprints.add(compute_fingerprint(example.text))
                    kept.append(example)
            if kept:
                text_sets.append(_build_text_set(name, kept, CORE_LABELS))
        return text_sets

    def read_written_set(self, language: str) -> list[TextSet]:
        """Return the sentences generated from the language's grammar in `written/`, if it has one."""
        if language not in WRITTEN_SENTENCE_COUNTS:
            return []
        examples = generate_corpus(language, self.data_directory, WRITTEN_SENTENCE_COUNTS[language]).examples
        return [_build_text_set(f"{language}-written", self._drop_held_out(examples), CORE_LABELS)]

    def read_labelled_dev_sets(self, language: str) -> list[TextSet]:
        """Return the model-labelled dev passages, as a set for each raw file."""
        rows = self._read_dev_rows(language)
        text_sets = []
        for file_name in sorted({row.file_name for row in rows}):
            passages = join_passages([row for row in rows if row.file_name == file_name])
            text_sets.append(_build_text_set(f"{file_name}-labelled-dev", passages, LABELS))
        return text_sets

    def read_unlabelled_sets(self, language: str) -> Iterator[TextSet]:
        """Yield the raw files, with line numbers and offsets unchanged, and the text of some other corpora."""
        dev_rows = self._read_dev_rows(language)
        for path in sorted((self.data_directory / "raw").glob(f"{language}-*.txt.gz")):
            name = path.name.removesuffix(".txt.gz")
            lines = read_raw_lines(self.data_directory, name)
            lines = lines[: -HELD_OUT_LINES.get(name, len(lines) // 20 + 1)]
            margin = _DEV_MARGIN_CHARACTERS * len(lines) // sum(map(len, lines))
            for row in dev_rows:
                if row.file_name == name:
                    for index in range(max(row.line_index - margin, 0), min(row.line_index + margin + 1, len(lines))):
                        lines[index] = ""
            yield TextSet(f"{name}-raw", language, self._blank_held_out(lines))
        for name, relative_path in UNLABELLED_CORPORA.items():
            if name.startswith(f"{language}-"):
                texts = dict.fromkeys(
                    example.text for example in _read_corpus(self.data_directory / relative_path).examples
                )
                yield TextSet(f"{name}-raw", language, self._blank_held_out(texts))
        if language in NTREX_COLUMNS:
            rows = read_lines(self.data_directory / "names" / "ntrex.tsv.gz")
            texts = [row.split("\t")[NTREX_COLUMNS[language]] for row in rows]
            yield TextSet(f"{language}-ntrex-raw", language, self._blank_held_out(texts))

    def read_timing_lines(self, name: str) -> list[str]:
        """Return the end of a raw file, which no model has seen."""
        lines = read_raw_lines(self.data_directory, name)
        return lines[-HELD_OUT_LINES.get(name, len(lines) // 20) :]

    def read_bodo_pos_sentences(self) -> list[list[tuple[str, str]]]:
        """Return the `(word, tag)` pairs of each sentence in the Bodo part-of-speech corpus, which is held out."""
        lines = (
            line for path in sorted((self.data_directory / "pos" / "brx-news").iterdir()) for line in read_lines(path)
        )
        return [re.findall(r"(\S+)\\(\S+)", line) for line in lines]

    def _read_dev_rows(self, language: str) -> list[StandoffRow]:
        rows = read_standoff_rows("labelled", language, self.data_directory)
        training_texts = {row.example.text for row in rows if row.part.startswith("train")}
        return [row for row in rows if row.part.startswith("dev") and row.example.text not in training_texts]

    @cached_property
    def _held_out_fingerprints(self) -> set[int]:
        paths = [path for files in GOLD.values() for path in (files.dev, files.test) if path]
        texts = [example.text for path in paths for example in _read_corpus(self.data_directory / path).examples]
        texts += [row.example.text for language in LANGUAGES for row in self._read_dev_rows(language)]
        texts += [" ".join(word for word, _ in sentence) for sentence in self.read_bodo_pos_sentences()]
        return {value for segments in _fingerprint_segments(texts) for _, _, value in segments}

    def _flag_held_out(self, texts: Iterable[str]) -> list[bool]:
        held_out = self._held_out_fingerprints
        return [any(value in held_out for _, _, value in segments) for segments in _fingerprint_segments(texts)]

    def _drop_held_out(self, examples: Sequence[Example]) -> list[Example]:
        flags = self._flag_held_out(example.text for example in examples)
        return [example for example, is_held_out in zip(examples, flags, strict=True) if not is_held_out]

    def _blank_held_out(self, texts: Iterable[str]) -> list[str]:
        """Replace each dev or test sentence, and each repeat of an earlier line, by spaces."""
        texts = list(texts)
        seen_fingerprints = set()
        for index, segments in enumerate(_fingerprint_segments(tuple(texts))):
            for start, end, value in segments:
                if value in self._held_out_fingerprints:
                    texts[index] = texts[index][:start] + " " * (end - start) + texts[index][end:]
            if segments[0][2] in seen_fingerprints:
                texts[index] = ""
            seen_fingerprints.add(segments[0][2])
        return texts


def _list_gold_names(language: str) -> list[str]:
    return [name for name in GOLD if name.startswith(f"{language}-")]


def _build_text_set(name: str, examples: Sequence[Example], marked_labels: tuple[str, ...]) -> TextSet:
    convention = name.removesuffix("-validation") if name in GOLD else "policy"
    spans = build_span_array(example.spans for example in examples)
    return TextSet(
        name, name.partition("-")[0], [example.text for example in examples], spans, marked_labels, convention
    )


@cache
def _read_corpus(path: Path) -> Corpus:
    return read_corpus(path, mapping=LABEL_MAPPING)


def _fingerprint_segments(texts: Iterable[str]) -> Iterator[list[tuple[int, int, int]]]:
    """Yield for each text `(start, end, fingerprint)` of the whole text, and then of each of its longer sentences."""
    for group in iter_batches(texts, len):
        batch = get_default_tokenizer()(group)
        segments = [[(0, len(text), compute_fingerprint(text))] for text in group]
        start_tokens = batch.tokens.sentence_offsets[:-1]
        end_tokens = batch.tokens.sentence_offsets[1:]
        text_starts = batch.tokens.text_offsets[batch.tokens.sentence_text_ids]
        columns = (
            batch.tokens.sentence_text_ids,
            batch.tokens.starts[start_tokens] - text_starts,
            batch.tokens.ends[end_tokens - 1] - text_starts,
        )
        is_long = end_tokens - start_tokens >= _MIN_SENTENCE_TOKENS
        for index, start, end in zip(*(column[is_long].tolist() for column in columns), strict=True):
            if end - start < len(group[index]):
                segments[index].append((start, end, compute_fingerprint(group[index][start:end])))
        yield from segments
