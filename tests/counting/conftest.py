"""A model that reads its entities from markup in the text, so that no test depends on a trained model's weights."""

import re

import pytest

import namkosh
from namkosh import Entity, Model, Record
from namkosh.text.spans import Prediction

MARKUP = re.compile(r"\[(?P<label>[A-Z]+) (?P<name>[^]~]+)(?:~(?P<canonical>[^]~]*))?(?:~(?P<link>[^]]+))?\]")
RECORDS = [
    Record("bd", ("বাংলাদেশ", "Bangladesh"), "country", latitude=23.7, longitude=90.3),
    Record("us", ("যুক্তরাষ্ট্র", "United States"), "country", latitude=37.2, longitude=-95.7),
    Record("division", ("ঢাকা বিভাগ", "Dhaka"), "division", parent="bd", latitude=24.0, longitude=90.2),
    Record("city", ("ঢাকা", "Dhaka"), "town", parent="division", latitude=23.71, longitude=90.41),
    Record("mirpur-1", ("মিরপুর", "Mirpur"), "neighbourhood", parent="city", latitude=23.8, longitude=90.36),
    Record("mirpur-2", ("মিরপুর",), "upazila", parent="bd"),
]


class MarkupModel(Model):
    """Reads `[LABEL name~canonical~link]`, whose last two parts are optional."""

    def __init__(self, lang):
        super().__init__(None, "markup", lang, {record.id: record for record in RECORDS}, "")

    def predict_examples(self, examples):
        for example in examples:
            entities = [
                Entity(*match.span("name"), match["name"], match["label"], 1.0, match["name"])._replace(
                    link=match["link"],
                    canonical=match["canonical"] or match["name"],
                    value=match["name"] if match["label"] == "DATE" else None,
                )
                for match in MARKUP.finditer(example.text)
            ]
            yield Prediction(example, self.lang, self.name, entities)

    def _get_pipelines(self):
        return []

    def _predict_batch(self, batch, dates):
        raise NotImplementedError


@pytest.fixture
def markup_model():
    return MarkupModel("bn")


@pytest.fixture
def count_texts():
    def count_texts(texts, lang="bn", **options):
        return namkosh.count(texts=texts, model=MarkupModel(lang), **options)

    return count_texts
