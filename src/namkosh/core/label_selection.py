"""The `labels` option, which selects the labels that a model returns."""

from collections.abc import Collection, Iterable

from namkosh.errors import NamkoshError

ALL_LABELS = "all"
OPTIONAL_LABELS = frozenset(["GROUP", "EVENT", "WORK", "PRODUCT"])
"""The labels that a bundled model returns only on request."""

type LabelSelection = str | Iterable[str]
"""`all`, a list of labels, or a string of labels that are separated by commas."""


def parse_labels(selection: LabelSelection, available_labels: Collection[str]) -> frozenset[str]:
    """Return the members of `available_labels` that `selection` names. Case is ignored unless one matches exactly.

    Raises:
        NamkoshError: If `selection` is empty, or has a label that is not available.
    """
    names = selection.split(",") if isinstance(selection, str) else list(selection)
    names = [name for name in (str(name).strip() for name in names) if name]
    hint = f"Use {ALL_LABELS}, or some of {', '.join(available_labels)}"
    if not names:
        raise NamkoshError("labels", "no label is selected", hint)
    label_by_name = {label.casefold(): label for label in available_labels}
    labels = set()
    for name in names:
        if name in available_labels:
            labels.add(name)
        elif name.casefold() in label_by_name:
            labels.add(label_by_name[name.casefold()])
        elif name.casefold() == ALL_LABELS:
            labels.update(available_labels)
        else:
            raise NamkoshError("labels", f"the model has no label {name!r}", hint)
    return frozenset(labels)
