"""Writes a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from pagetext_common.errors import SetupError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A temporary file, which takes the place of `path` if the block ends without an exception."""
    draft = path.with_name(f".pagetext-{secrets.token_hex(6)}.part")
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
