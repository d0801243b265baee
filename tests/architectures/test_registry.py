import json
import pkgutil
import subprocess
import sys

import pytest

from namkosh import NamkoshError, architectures
from namkosh.architectures.registry import ARCHITECTURE_COMPONENTS, ARCHITECTURES, SENTENCE_CLASSIFIER, get_architecture
from namkosh.training.config import parse_settings, serialize_settings

ALL_ARCHITECTURES = [*ARCHITECTURES.values(), SENTENCE_CLASSIFIER]


def test_every_package_has_one_registry_row():
    modules = pkgutil.iter_modules(architectures.__path__, "namkosh.architectures.")
    assert sorted(row.package for row in ALL_ARCHITECTURES) == sorted(
        name for _, name, is_package in modules if is_package
    )


def test_no_two_rows_share_a_stored_component_name():
    assert len(ARCHITECTURE_COMPONENTS) == sum(len(row.components) for row in ALL_ARCHITECTURES)


@pytest.mark.parametrize("architecture", ALL_ARCHITECTURES, ids=lambda architecture: architecture.name)
def test_default_settings_survive_about_json(architecture):
    config_class = architecture.import_config_class()
    stored_settings = json.loads(json.dumps(serialize_settings(config_class())))
    assert parse_settings(config_class, stored_settings) == config_class()


def test_configs_and_components_import_no_training_library():
    script = """
import pkgutil, sys
from namkosh.architectures.registry import ARCHITECTURE_COMPONENTS, ARCHITECTURES
classes = [row.import_config_class() for row in ARCHITECTURES.values()]
classes += map(pkgutil.resolve_name, ARCHITECTURE_COMPONENTS.values())
print(sorted({"torch", "sklearn", "transformers"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_unknown_kind_lists_the_kinds():
    with pytest.raises(NamkoshError, match=r"svm.*Use one of crf, hmm"):
        get_architecture("svm")
