"""A program that makes each of a retriever's calls to an object store, and prints those that fail as JSON."""

import asyncio
import json
import os
import secrets
import sys
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path

from pagetext_retriever.objects.bucket import Bucket, ObjectFault
from pagetext_retriever.objects.check import DENIALS, NO_ANSWER, FailedCall

# A policy may allow one and not another.
_FOLDERS = ("pages", "links", "purges")
_SECONDS = 5
_WRITE, _DELETE = ("a write", "s3:PutObject"), ("a delete", "s3:DeleteObject")
_READ, _LIST = ("a read", "s3:GetObject"), ("a listing", "s3:ListBucket")


class _Probe:
    def __init__(self, bucket: Bucket, folder: str) -> None:
        self._bucket, self._folder = bucket, folder
        # No host or mark has such a name, and it sorts before them all.
        self.own_folder = f"{folder}/.check_{secrets.token_hex(8)}"
        self._paths = [f"{self.own_folder}/{name}" for name in "abc"]
        self.failed: list[FailedCall] = []

    async def run(self) -> None:
        first, *others = self._paths
        # Nothing is written that could not be removed. Other faults may pass: some stores make a bucket at a write.
        if not await self._try(_DELETE, self._bucket.delete([first])):
            if self.failed[0].reason == NO_ANSWER:
                return
            if self.failed[0].reason in DENIALS:
                await self._try_reads(is_written=False)
                return
            self.failed.clear()
        is_written = await self._try(_WRITE, self._write())
        await self._try_reads(is_written)
        if is_written:
            await self._try(_DELETE, self._bucket.delete([first]))
            await self._try(_DELETE, self._bucket.delete(others))
        else:
            with suppress(ObjectFault, TimeoutError):
                await asyncio.wait_for(self._bucket.delete(self._paths), _SECONDS)

    async def _try_reads(self, is_written: bool) -> None:
        await asyncio.gather(self._try_gets(is_written), self._try(_LIST, self._lists(self._paths[1:] * is_written)))

    async def _try_gets(self, is_written: bool) -> None:
        # Amazon answers 403 for a missing key, unless the caller may list the bucket.
        missing = ("a read of a missing key", _LIST[1] if is_written else f"{_READ[1]}, {_LIST[1]}")
        if not is_written or await self._try(_READ, self._reads_as(self._paths[0], b"new")):
            await self._try(missing, self._reads_as(f"{self.own_folder}/missing", None))

    async def _write(self) -> None:
        await self._bucket.put(self._paths[0], b"old")
        await self._bucket.put(self._paths[0], b"new")
        for path in self._paths[1:]:
            await self._bucket.put(path, b"")

    async def _reads_as(self, path: str, content: bytes | None) -> bool:
        found = await self._bucket.get(path)
        return (found.content if found else None) == content

    async def _lists(self, paths: list[str]) -> bool:
        return set(paths) <= {
            path async for some in self._bucket.list(self.own_folder, self._paths[0]) for path in some
        }

    async def _try(self, call: tuple[str, str], attempt: Awaitable[bool | None]) -> bool:
        try:
            if await asyncio.wait_for(attempt, _SECONDS) is not False:
                return True
            reason, is_refusal = "it does not give back what was written", True
        except TimeoutError:
            reason, is_refusal = NO_ANSWER, False
        except ObjectFault as fault:
            reason, is_refusal = str(fault), fault.is_refusal or self._bucket.is_folder
        self.failed.append(FailedCall(*call, self._folder, reason, is_refusal))
        return False


async def _failed_calls(address: str) -> list[FailedCall]:
    bucket = Bucket(address)
    probes = [_Probe(bucket, folder) for folder in _FOLDERS]
    # A folder that `doctor` made could belong to another user than the server's.
    names = [*(probe.own_folder for probe in probes), *_FOLDERS] if bucket.is_folder else []
    new_folders = [Path(address, name) for name in names if not os.path.exists(Path(address, name))]  # noqa: PTH110 (Path raises where it may not look)
    await asyncio.gather(*(probe.run() for probe in probes))
    for folder in new_folders:
        with suppress(OSError):
            folder.rmdir()
    return [call for probe in probes for call in probe.failed]


if __name__ == "__main__":
    print(json.dumps(asyncio.run(_failed_calls(sys.argv[1]))), flush=True)
    os._exit(0)  # One of obstore's threads can crash an interpreter that is shutting down.
