import pytest

from consistency.tables import read_table
from consistency.tables.formats import bulk, delimited, quoting


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    return lambda content, name="table.csv", **flags: read_table(save(content, name), **flags)


@pytest.fixture(params=["small", "large"])
def both_paths(request, monkeypatch):
    """Run a test as it is, and again with its file taken for a large one of many chunks."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "BULK_BYTES", 0)
        monkeypatch.setattr(delimited, "CHUNK_BYTES", 150)
        monkeypatch.setattr(quoting, "_PIECE_BYTES", 10)
        monkeypatch.setattr(bulk, "FEW", 1)
