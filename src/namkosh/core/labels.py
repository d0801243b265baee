"""Classification of arbitrary label and type names as person, location or organization."""

import re
from enum import StrEnum
from functools import lru_cache


class LabelClass(StrEnum):
    """The coarse class of a name. Each member equals the label that the bundled models use for it."""

    PERSON = "PER"
    LOCATION = "LOC"
    ORGANIZATION = "ORG"


_CLASS_NAMES = {
    LabelClass.PERSON: "per pers person persons nep",
    LabelClass.LOCATION: "loc location locations gpe nel",
    LabelClass.ORGANIZATION: "org orgs organisation organisations organization organizations neo",
}
"""Names of the classes themselves. These also classify a hierarchical label that starts with one, such as LOC.CITY."""

_TYPE_NAMES = {
    LabelClass.PERSON: "people human ব্যক্তি පුද්ගල පුද්ගලයා व्यक्ति",
    LabelClass.LOCATION: """
        place continent country state province state_or_province region division district county upazila union city
        town village locality neighbourhood neighborhood river lake mountain island
        স্থান দেশ শহর চহৰ জেলা জিলা উপজেলা গ্রাম গাঁও নদী ස්ථානය රට නගරය දිස්ත්‍රික්කය स्थान देश शहर जिला राज्य नदी
    """,
    LabelClass.ORGANIZATION: """
        company corp corporation business institution agency party team club bank university college school
        প্রতিষ্ঠান সংস্থা সংগঠন ආයතනය සංවිධානය संगठन संस्था
    """,
}
"""Finer types. These must match the whole label, because a "city council" is not a location."""

_CLASS_BY_PREFIX = {name: label_class for label_class, names in _CLASS_NAMES.items() for name in names.split()}
_CLASS_BY_NAME = _CLASS_BY_PREFIX | {
    name: label_class for label_class, names in _TYPE_NAMES.items() for name in names.split()
}
_FIRST_COMPONENT = re.compile(r"[A-Z]{2,}|[A-Z]?[a-z]+")
_PERCENT = re.compile(r"per[\W_]*cent", re.IGNORECASE)


@lru_cache(maxsize=4096)
def classify_label(label: str | None) -> LabelClass | None:
    """Return the class of a tagger's label or a knowledge base's type, or None if it is none of the three.

    Matching ignores case. `PERSON`, `per.ind`, `LOCderiv` and `city` have a class; `PERCENT` and `ORGAN` do not.
    """
    if not label or _PERCENT.match(label):
        return None
    if label_class := _CLASS_BY_NAME.get(label.casefold()):
        return label_class
    first_component = _FIRST_COMPONENT.match(label)
    return _CLASS_BY_PREFIX.get(first_component[0].casefold()) if first_component else None
