import pytest

import namkosh


@pytest.fixture(scope="session")
def teacher_directory(training_context, tmp_path_factory):
    directory = tmp_path_factory.mktemp("teacher") / "crf"
    namkosh.train("crf", training_context.corpora[0], lang="bn", output=directory)
    return directory
