"""A retriever that also looks after the folders of those that have left the ring."""

import asyncio
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from pagetext_common.exchange import Purge, PurgeCounts, Unreachable
from pagetext_retriever.service import LocalRetriever
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store.access import OnChange
from pagetext_retriever.store.retired import purge_folder


class CustodianRetriever(LocalRetriever):
    def __init__(
        self,
        settings: RetrieverSettings,
        folder: Path,
        budget: int,
        retired: Sequence[Path],
        on_change: OnChange | None = None,
    ) -> None:
        super().__init__(settings, folder, budget, on_change)
        self._retired = retired

    async def purge(self, purge: Purge) -> PurgeCounts:
        """Also of the retired folders, which would otherwise serve the pages when they come back."""
        count = await super().purge(purge)
        for folder in filter(Path.exists, self._retired):
            try:
                await asyncio.to_thread(purge_folder, folder, purge)
            except (sqlite3.Error, OSError):
                raise Unreachable(f"it cannot write to the folder of {folder.name}, which has left the ring") from None
        return count
