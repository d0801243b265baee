import shutil

import pytest


@pytest.fixture
def tamil_directory(tmp_path, request):
    return shutil.copytree(request.config.rootpath / "examples" / "languages" / "ta", tmp_path / "tamil")
