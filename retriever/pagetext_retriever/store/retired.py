"""The store of a retriever that has left the ring. Its pages stay, for the day that it comes back."""

import logging
import sqlite3
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pagetext_common.exchange import Purge
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.records import Claim
from pagetext_retriever.store.damaged_file import NotCopiedYet
from pagetext_retriever.store.database import is_damage
from pagetext_retriever.store.purges import Mark
from pagetext_retriever.store.purging import Purging
from pagetext_retriever.store.tables import Tables

log = logging.getLogger(__name__)

_AT_ONCE = 500
_PURGING = threading.Lock()


def move_claims(folder: Path, owner: Callable[[str], Path]) -> None:
    """`owner` gives a key's new folder. Claims and callbacks are deleted only once safe there: a kill loses none."""
    try:
        with _opened(folder) as retired:
            shares: dict[Path, list[Claim]] = defaultdict(list)
            for claim in retired.claims():
                shares[owner(claim.url)].append(claim)
            callbacks: dict[Path, list[Delivery]] = defaultdict(list)
            for delivery in retired.deliveries():
                callbacks[owner(delivery.page)].append(delivery)
            for new_folder in sorted({*shares, *callbacks}):
                claims, deliveries = shares[new_folder], callbacks[new_folder]
                with _opened(new_folder) as new:
                    refreshes = {claim.url for claim in new.claims() if claim.refresh}
                    new.claim([claim for claim in claims if claim.url not in refreshes], deliveries)
                    new.database.empty_log()
                for start in range(0, len(deliveries), _AT_ONCE):
                    retired.end_deliveries(deliveries[start : start + _AT_ONCE])
                for start in range(0, len(claims), _AT_ONCE):
                    retired.release([claim.url for claim in claims[start : start + _AT_ONCE]])
                log.info("moved %d claims from %s to %s", len(claims), folder.name, new_folder.name)
    except (sqlite3.Error, OSError, NotCopiedYet) as error:
        log.warning(
            "the claims of %s were not all moved, and are tried again at the next start: %r", folder.name, error
        )


def purge_folder(folder: Path, purge: Purge) -> None:
    """Raises sqlite3.Error or OSError. In a damaged store the purge is only marked, and follows the salvage."""
    with _PURGING, _opened(folder) as retired:
        try:
            retired.begin_purges([Mark.of(purge)])
            while Purging(retired).step():
                pass
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
            retired.set_aside()
            retired.begin_purges([Mark.of(purge)])


@contextmanager
def _opened(folder: Path) -> Iterator[Tables]:
    tables = Tables(folder, budget=sys.maxsize)  # Nothing is evicted here.
    with closing(tables.database):
        yield tables
