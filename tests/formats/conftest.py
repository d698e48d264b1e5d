import pytest

from tests.importing import Importer


@pytest.fixture
def load(workspace, tmp_path):
    return Importer(workspace, tmp_path / "texts")
