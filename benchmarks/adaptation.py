"""Teach a bundled model a new label from 200 sentences: python -m benchmarks.adaptation --data DIRECTORY

No public corpus marks these labels in news. So the sentences are raw news in which a short list of words marks the
label, which is easier than a label with an open vocabulary. `bn-multiconer` is the open case: Wikipedia's diseases.
"""

import argparse
import random
import re
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import namkosh
from namkosh.core.annotation import Corpus, Example, Span
from namkosh.corpus import read_corpus
from namkosh.io.model_directory import find_model_directory
from namkosh.languages import get_language
from recipes.marked import join_passages, read_raw_lines, read_standoff_rows
from recipes.standoff import CORE_LABELS

TRAINING_SENTENCE_COUNT = 200
NEW_LABEL = "NEW"
NEWS_FILES = {"bn": "bn-news", "hi": "hi-news-covid"}
ORDINARY_FILES = {"bn": "bn-news", "hi": "hi-news-bbc"}
WORD_LISTS = {
    "bn-disease": "ডেঙ্গু ক্যানসার ক্যান্সার ডায়াবেটিস করোনা কলেরা যক্ষ্মা ম্যালেরিয়া নিউমোনিয়া ডায়রিয়া টাইফয়েড হাঁপানি "
    "জন্ডিস এইডস চিকুনগুনিয়া হৃদরোগ স্ট্রোক পোলিও ইনফ্লুয়েঞ্জা হেপাটাইটিস থ্যালাসেমিয়া কোভিড আমাশয় জলাতঙ্ক মাইগ্রেন",
    "bn-food": "পেঁয়াজ আলু ইলিশ ডিম চিনি লবণ মরিচ রসুন আদা বেগুন টমেটো কাঁঠাল লিচু তরমুজ খেজুর বিরিয়ানি খিচুড়ি রুটি দুধ "
    "মাংস ভাত পিঠা গাজর আপেল পেঁপে শসা ভুট্টা ময়দা",
    "hi-occupation": "डॉक्टर नर्स किसान मजदूर शिक्षक वकील पत्रकार ड्राइवर दुकानदार व्यापारी इंजीनियर सिपाही वैज्ञानिक "
    "चिकित्सक अभिनेता गायक पुजारी कारोबारी श्रमिक पायलट फार्मासिस्ट",
}


def label_news(task: str, data_directory: Path) -> list[Example]:
    """Return distinct news sentences that have a word of the task's list, with or without a case suffix."""
    language_code = task.partition("-")[0]
    suffixes = "|".join([*get_language(language_code).suffixes, "ों"])
    pattern = re.compile(f"(?<![^ ])(?:{WORD_LISTS[task].replace(' ', '|')})(?:{suffixes})?(?=[ ,।])")
    lines = read_raw_lines(data_directory, NEWS_FILES[language_code])
    sentences = dict.fromkeys(f"{part.strip()}।" for line in lines[: len(lines) // 2] for part in line.split("।"))
    examples = (
        Example(sentence, tuple(Span(*match.span(), NEW_LABEL) for match in pattern.finditer(sentence)))
        for sentence in sentences
        if len(sentence) < 250
    )
    return [example for example in examples if example.spans]


def read_multiconer_diseases(data_directory: Path) -> list[Example]:
    examples = {}
    for example in read_corpus(data_directory / "corpora/bn-multiconer2023/clean-bn-train.conll").examples:
        if spans := tuple(span._replace(label=NEW_LABEL) for span in example.spans if span.label == "Disease"):
            examples[example.text] = replace(example, spans=spans)
    return list(examples.values())


def measure_task(task: str, data_directory: Path, output_directory: Path) -> list[str]:
    """Adapt the task's model, and return its row of the table."""
    language_code = task.partition("-")[0]
    examples = label_news(task, data_directory) if task in WORD_LISTS else read_multiconer_diseases(data_directory)
    random.Random(0).shuffle(examples)
    train = Corpus.from_examples(examples[:TRAINING_SENTENCE_COUNT])
    start_time = time.process_time()
    model = namkosh.train("fast", train, lang=language_code, init=language_code, output=output_directory)
    seconds = time.process_time() - start_time

    test = Corpus.from_examples(examples[TRAINING_SENTENCE_COUNT:][:500])
    rows = [row for row in read_standoff_rows("labelled", language_code, data_directory) if row.part.startswith("dev")]
    dev_examples = (
        replace(passage, spans=tuple(span for span in passage.spans if span.label in CORE_LABELS))
        for passage in join_passages(rows)
    )
    dev = Corpus(tuple(dev_examples), CORE_LABELS, "dev")
    pairs = ((test, model), (dev, namkosh.load(find_model_directory(language_code))), (dev, model))
    f1s = [f"{100 * namkosh.evaluate(corpus, model=tagger).strict.f1:.1f}" for corpus, tagger in pairs]
    lines = read_raw_lines(data_directory, ORDINARY_FILES[language_code])
    news = lines[len(lines) // 2 : len(lines) * 9 // 10][:6000]  # A file's end is reserved for timing.
    names = [entity.text for entities in model.tag_many(news) for entity in entities if entity.label == NEW_LABEL]
    rate = 1000 * len(names) / sum(len(line.split()) for line in news)
    sample = random.Random(0).sample(names, min(30, len(names)))
    return [task, *f1s, f"{rate:.2f}", f"{seconds:.0f}", ", ".join(sample)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=[*WORD_LISTS, "bn-multiconer"])
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    arguments = parser.parse_args()
    print(
        "Task | New label | Old labels before | After | Spans in 1,000 words of news | CPU seconds | A sample of them"
    )
    for task in arguments.tasks:
        with tempfile.TemporaryDirectory() as directory:
            print(*measure_task(task, arguments.data, Path(directory, "model")), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
