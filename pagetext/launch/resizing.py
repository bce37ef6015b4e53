"""Starting on a data dir that was last used with another number of retrievers."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path

from pagetext.launch.data_dir import ANSWERS, retired_folders, upgrade
from pagetext_retriever.objects.drain import drain
from pagetext_retriever.settings import RetrieverSettings

log = logging.getLogger(__name__)


def resize(data_dir: Path, ring: list[str], settings: RetrieverSettings) -> None:
    """Call it with the data dir locked, before any retriever's folder is made."""
    _warn_of_change(data_dir, len(ring), has_object_store=bool(settings.object_store))
    for folder in retired_folders(data_dir, ring):
        upgrade(data_dir, folder.name, settings.cache_bytes, settings)  # A purge reaches only the store.
        shutil.rmtree(folder / ANSWERS, ignore_errors=True)
        _hand_over(folder, ring)
        if settings.object_store:
            log.info("writing what the object store lacks of %s, which has left the ring", folder.name)
            if not drain(folder, settings.object_store, settings.snapshots):
                log.warning("%s may hold pages that the object store lacks. Keep it until the next start.", folder.name)


def _hand_over(folder: Path, ring: list[str]) -> None:
    # Imported late, to save the launcher's memory.
    from pagetext_frontend.lookup.ring import placement
    from pagetext_retriever.store.retired import move_claims

    owners = placement(ring)
    move_claims(folder, lambda key: folder.with_name(owners.get_node(key)))


def _warn_of_change(data_dir: Path, count: int, has_object_store: bool) -> None:
    file = data_dir / "retrievers"
    try:
        before = int(file.read_text())
    except (OSError, ValueError):  # Earlier releases wrote no such file.
        before = len(retired_folders(data_dir, []))
    if before not in (0, count) and not has_object_store:
        log.warning(
            "the number of retrievers has changed from %d to %d: about %.0f%% of the stored pages will be fetched "
            "again, and cannot be served if their sites have removed them. Going back to %d undoes this, and "
            "PAGETEXT_OBJECT_STORE prevents it.",
            *(before, count, 100 * abs(before - count) / max(before, count), before),
        )
    with suppress(OSError):  # A full disk must not stop the start.
        file.write_text(f"{count}\n")
