"""The layout of the data dir, and bringing an older one up to date."""

import re
from collections.abc import Collection
from pathlib import Path

from pagetext_retriever.settings import RetrieverSettings

FIRST_RETRIEVER = "retriever-1"
"""Also the folder of `serve` and of `pagetext retriever`."""
ANSWERS = "answers"
"""nginx's cache, within a retriever's folder."""


def retired_folders(data_dir: Path, ring: Collection[str]) -> list[Path]:
    """The folders of retrievers that are not on the ring."""
    folders = (folder for folder in data_dir.glob("retriever-*") if re.fullmatch(r"retriever-\d+", folder.name))
    return sorted(folder for folder in folders if folder.is_dir() and folder.name not in ring)


def upgrade(data_dir: Path, retriever: str, budget: int, settings: RetrieverSettings) -> None:
    embedded_file = data_dir / "articles.sqlite"
    was_embedded = retriever == FIRST_RETRIEVER and embedded_file.exists()
    if was_embedded or (data_dir / retriever / "cache").exists():
        from pagetext_retriever.store.migration import migrate  # Imported late, to save the launcher's memory.

        migrate(data_dir / retriever, embedded_file if was_embedded else None, budget, settings)
