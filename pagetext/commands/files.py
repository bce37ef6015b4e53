"""Writes a file whole or not at all."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from pagetext_common.errors import SetupError

_DRAFT = re.compile(r"\.pagetext-(\d{1,7})-[0-9a-f]{12}\.part")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A temporary file, which takes the place of `path` if the block ends without an exception."""
    draft = path.with_name(f".pagetext-{os.getpid()}-{secrets.token_hex(6)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # Or a power cut could leave an empty file under the final name.
        draft.replace(path)
    except OSError as error:
        raise SetupError(f"{path.parent} cannot be written to: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def remove_abandoned(folder: str, names: list[str]) -> None:
    """Removes the temporary files of runs that were killed."""
    for draft in filter(None, map(_DRAFT.fullmatch, names)):
        if not psutil.pid_exists(int(draft[1])):
            with suppress(OSError):
                Path(folder, draft[0]).unlink()
