import pytest


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a file of a few hundred rows stream as a large one does."""
    monkeypatch.setattr("rulegen.tables.readers.files.BLOCK", 256)
    monkeypatch.setattr("rulegen.tables.readers.text.BLOCK", 256)
    monkeypatch.setattr("rulegen.tables.readers.delimited._BLOCKS_PER_BATCH", 2)
