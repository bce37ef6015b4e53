import pytest

from pagetext.commands.lists.reading import read_list


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads text or bytes from a file named `list`."""
    monkeypatch.chdir(tmp_path)

    def read(content):
        (tmp_path / "list").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_list("list")

    return read
