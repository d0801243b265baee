"""The label of a Wikidata item: from its classes, else from their superclasses, else from its properties."""

from collections.abc import Collection, Sequence
from functools import cache

from namkosh.linking.builder import KnowledgeBaseBuilder

_CLASSES_BY_LABEL = {
    "PER": {"Q5": "human"},
    "LOC": {
        "Q6256": "country",
        "Q3624078": "sovereign state",
        "Q3336843": "country of the United Kingdom",
        "Q3024240": "historical country",
        "Q161243": "dependent territory",
        "Q56061": "administrative territorial entity",
        "Q10864048": "first-level administrative division",
        "Q13220204": "second-level administrative division",
        "Q107390": "federated state",
        "Q35657": "state of the United States",
        "Q12443800": "state of India",
        "Q467745": "union territory of India",
        "Q34876": "province",
        "Q878040": "division of Bangladesh",
        "Q149621": "district",
        "Q152732": "district of Bangladesh",
        "Q1149652": "district of India",
        "Q620471": "upazila",
        "Q3812392": "union of Bangladesh",
        "Q15284": "municipality",
        "Q486972": "human settlement",
        "Q515": "city",
        "Q1549591": "big city",
        "Q1637706": "city with millions of inhabitants",
        "Q5119": "capital city",
        "Q3957": "town",
        "Q532": "village",
        "Q123705": "neighborhood",
        "Q82794": "region",
        "Q5107": "continent",
        "Q23442": "island",
        "Q8502": "mountain",
        "Q46831": "mountain range",
        "Q4022": "river",
        "Q23397": "lake",
        "Q165": "sea",
    },
    "ORG": {
        "Q43229": "organization",
        "Q4830453": "business",
        "Q783794": "company",
        "Q6881511": "enterprise",
        "Q891723": "public company",
        "Q22687": "bank",
        "Q46970": "airline",
        "Q7278": "political party",
        "Q327333": "government agency",
        "Q192350": "ministry",
        "Q11204": "legislature",
        "Q41487": "court",
        "Q176799": "military unit",
        "Q484652": "international organization",
        "Q163740": "nonprofit organization",
        "Q79913": "non-governmental organization",
        "Q178790": "labor union",
        "Q2385804": "educational institution",
        "Q38723": "higher education institution",
        "Q3918": "university",
        "Q875538": "public university",
        "Q902104": "private university",
        "Q189004": "college",
        "Q494230": "medical school",
        "Q3914": "school",
        "Q9842": "primary school",
        "Q159334": "secondary school",
        "Q9826": "high school",
        "Q31855": "research institute",
        "Q16917": "hospital",
        "Q847017": "sports club",
        "Q12973014": "sports team",
        "Q476028": "association football club",
        "Q215380": "musical group",
        "Q11032": "newspaper",
        "Q192283": "news agency",
        "Q1616075": "television station",
    },
    "OTHER": {
        "Q1656682": "event",
        "Q1190554": "occurrence",
        "Q178561": "battle",
        "Q198": "war",
        "Q7944": "earthquake",
        "Q11424": "film",
        "Q7725634": "literary work",
        "Q3305213": "painting",
    },
}
_LABELS_BY_CLASS = {class_id: label for label, classes in _CLASSES_BY_LABEL.items() for class_id in classes}
_PROPERTIES_BY_LABEL = {
    "PER": {"P21": "sex or gender"},
    "LOC": {
        "P36": "capital",
        "P47": "shares border with",
        "P150": "contains the administrative territorial entity",
        "P297": "ISO 3166-1 alpha-2 code",
        "P300": "ISO 3166-2 code",
        "P1082": "population",
    },
    "ORG": {
        "P159": "headquarters location",
        "P169": "chief executive officer",
        "P452": "industry",
        "P488": "chairperson",
        "P749": "parent organization",
        "P1128": "employees",
        "P1454": "legal form",
        "P2196": "count of students",
    },
}
"""In order of precedence: an area can have a legal form and headquarters, but an organization has no borders."""
_MAX_SUPERCLASS_DEPTH = 4
"""Higher up, Wikidata's ontology connects almost any class to any other."""


def classify_by_classes(class_ids: Sequence[str]) -> str | None:
    """Return the label of the known `class_ids`. LOC precedes ORG, since states and cities are organizations too."""
    labels = {_LABELS_BY_CLASS.get(class_id) for class_id in class_ids}
    return next((label for label in _CLASSES_BY_LABEL if label in labels), None)


def classify_by_properties(property_ids: Collection[str]) -> str | None:
    """Return the label that an item's `property_ids` imply, or None."""
    for label, properties in _PROPERTIES_BY_LABEL.items():
        if any(property_id in property_ids for property_id in properties):
            return label
    return None


def resolve_inherited_labels(builder: KnowledgeBaseBuilder) -> None:
    """Label the staged `instances` by their nearest known class in the staged `superclasses`."""
    builder.flush_buffers()
    database = builder.database
    if not database.execute("SELECT 1 FROM superclasses, instances LIMIT 1").fetchone():
        return
    database.execute("CREATE INDEX staging.superclasses_by_class ON superclasses (class)")

    @cache
    def classify_by_superclasses(class_id: str) -> str | None:
        class_ids = [class_id]
        for _ in range(_MAX_SUPERCLASS_DEPTH):
            query = "SELECT superclass FROM superclasses WHERE class = ?"
            class_ids = [*{parent for child in class_ids for (parent,) in database.execute(query, (child,))}]
            if label := classify_by_classes(class_ids):
                return label
        return None

    labels = [
        (class_id, classify_by_superclasses(class_id))
        for (class_id,) in database.execute("SELECT DISTINCT class FROM instances").fetchall()
    ]
    database.execute("CREATE TABLE staging.class_labels (class PRIMARY KEY, label)")
    database.executemany("INSERT INTO class_labels VALUES (?, ?)", [row for row in labels if row[1]])
    database.execute("""
        UPDATE facts SET label = inherited.label FROM (
            SELECT id, label, min(instances.rowid) FROM instances JOIN class_labels USING (class) GROUP BY id
        ) AS inherited WHERE inherited.id = facts.id AND facts.type GLOB 'Q[0-9]*'
    """)
