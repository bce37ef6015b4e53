"""The calls to an S3 bucket or a folder. Each has a time limit, and each fault comes out as ObjectFault."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from typing import NamedTuple

import obstore
from obstore import exceptions
from obstore.store import LocalStore, S3Store
from prometheus_client import Counter

ANSWER_SECONDS = 2
_CALL_SECONDS = 10
_SLOWEST_BYTES_A_SECOND = 1 << 20
_DELETES_AT_ONCE = 64

_CALLS = Counter("pagetext_object_store_calls", "Calls to the object store.", ["call"])
_FAULTS = Counter("pagetext_object_store_faults", "Calls to the object store that failed.")


class ObjectFault(Exception):
    """Its message is safe to log. The library's may quote a key or a signature."""

    def __init__(self, error: BaseException) -> None:
        code = re.search(r"<Code>(\w{1,60})</Code>|status code: (\d{3})(?!.*<Code>)", str(error), re.DOTALL)
        self.is_refusal = bool(re.search(r"status code: (?!408|429)4\d\d|redirect without", str(error))) or isinstance(
            error, exceptions.PermissionDeniedError | exceptions.UnauthenticatedError | PermissionError
        )
        """Whether the store answered, and waiting will not help."""
        from_system = re.search(r"([A-Z][\w -]{1,40}) \(os error", str(error))
        super().__init__(code[1] or f"HTTP {code[2]}" if code else from_system[1] if from_system else "no answer")


class StoredObject(NamedTuple):
    content: bytes


class Bucket:
    def __init__(self, address: str) -> None:
        """`address` has passed the check in the settings."""
        self.is_folder = not address.startswith("s3://")
        # An operator who wrote an http:// endpoint has asked for plain HTTP.
        is_plain = any(
            value.lower().startswith("http://") for name, value in os.environ.items() if name.startswith("AWS_ENDPOINT")
        )
        self._store = (
            LocalStore(address, mkdir=True, automatic_cleanup=False)
            if self.is_folder
            else S3Store.from_url(
                address,
                # Some stores have no bulk delete, and the others report its failures inside a 200.
                disable_bulk_delete=True,
                client_options={"timeout": timedelta(minutes=5), **({"allow_http": True} if is_plain else {})},
                retry_config={"max_retries": 1},
            )
        )

    async def get(self, path: str, seconds: float = _CALL_SECONDS) -> StoredObject | None:
        """`seconds` is for the answer to begin."""
        async with _call("get", seconds) as limit:
            with _allowing_missing_key():
                found = await obstore.get_async(self._store, path)
                size = found.meta["size"]
                limit.reschedule(asyncio.get_running_loop().time() + seconds + size / _SLOWEST_BYTES_A_SECOND)
                return StoredObject(bytes(await found.bytes_async()))
        return None

    async def put(self, path: str, content: bytes = b"") -> None:
        async with _call("put", _CALL_SECONDS + len(content) / _SLOWEST_BYTES_A_SECOND):
            await obstore.put_async(self._store, path, content, use_multipart=False)

    async def list(
        self, folder: str, after: str | None = None, seconds: float = _CALL_SECONDS
    ) -> AsyncIterator[Sequence[str]]:
        """The paths under a folder, some at a time."""
        chunks = obstore.list(self._store, folder, offset=after, chunk_size=1000)
        while True:
            async with _call("list", seconds):
                chunk = await anext(chunks, None)
            if chunk:
                yield [each["path"] for each in chunk]
            if not chunk or len(chunk) < 1000:
                return

    async def delete(self, paths: Sequence[str]) -> None:
        """Each path is a call of its own, since a folder and Google's store stop at one that is missing."""
        for start in range(0, len(paths), _DELETES_AT_ONCE):
            calls = map(self._delete, paths[start : start + _DELETES_AT_ONCE])
            # All of them end first, so that none deletes what is written after the fault.
            for fault in filter(None, await asyncio.gather(*calls, return_exceptions=True)):
                raise fault

    async def _delete(self, path: str) -> None:
        async with _call("delete", _CALL_SECONDS):
            with _allowing_missing_key():
                await obstore.delete_async(self._store, path)


@contextmanager
def _allowing_missing_key() -> Iterator[None]:
    """A missing bucket is a 404 too, but says nothing about the key."""
    try:
        yield
    except (FileNotFoundError, exceptions.NotFoundError) as error:
        if "<Code>NoSuchBucket<" in str(error):
            raise


@asynccontextmanager
async def _call(name: str, seconds: float) -> AsyncIterator[asyncio.Timeout]:
    _CALLS.labels(name).inc()
    try:
        async with asyncio.timeout(seconds) as limit:
            yield limit
    except (exceptions.BaseError, OSError) as error:
        _FAULTS.inc()
        raise ObjectFault(error) from None
