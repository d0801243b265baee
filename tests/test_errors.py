import pickle
import sys

import pytest

from namkosh.errors import NamkoshError, require_extra


def test_error_survives_pickling():
    error = pickle.loads(pickle.dumps(NamkoshError("a.txt:3", "the tag is 'X'", "Use 'O'")))
    assert str(error) == "a.txt:3: the tag is 'X'. Use 'O'."


@pytest.mark.parametrize(
    ("version", "module", "message"),
    [
        ((3, 14), "onnxruntime", r"'onnxruntime' is not installed\. Run pip install \"\.\[all\]\""),
        ((3, 15), "torch.nn", "'torch' is not installed"),
        ((3, 15), "onnxruntime", r"'onnxruntime', which has no build for Python 3\.15\. Use Python 3\.14"),
        ((3, 15), "ray.data", r"'ray', which has no build for Python 3\.15\. Use Python 3\.14"),
    ],
)
def test_missing_package_error_names_the_cause(monkeypatch, version, module, message):
    with pytest.raises(NamkoshError, match=message), monkeypatch.context() as patch, require_extra("all", "task"):
        patch.setattr(sys, "version_info", version)
        raise ModuleNotFoundError(name=module)
