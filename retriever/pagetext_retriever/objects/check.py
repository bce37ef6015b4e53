"""Tries the object store with a write, a read and a delete, at the start and for `doctor`."""

import asyncio
import os
import secrets
import subprocess
import sys

from pagetext_common.errors import SetupError

_SECONDS = 5
_REFUSED, _UNREACHABLE = 3, 4


def check_object_store(address: str) -> str | None:
    """Says why it cannot be reached, if so. Raises SetupError if it refuses.

    It runs in a process of its own, since the caller goes on to fork, which obstore's threads would not survive.
    """
    tried = subprocess.run([sys.executable, "-Pm", __name__, address], capture_output=True, text=True, check=False)
    if tried.returncode in (0, _UNREACHABLE):
        return f"{address} cannot be reached ({tried.stdout.strip()})." if tried.returncode else None
    advice = "the bucket, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL"
    raise SetupError(
        f"PAGETEXT_OBJECT_STORE: {address} refuses a write, a read or a delete "
        f"({tried.stdout.strip() or 'it cannot be opened'}). "
        f"Check {advice if address.startswith('s3://') else 'that it is a folder that this user may write to'}."
    )


async def _try(address: str) -> int:
    from pagetext_retriever.objects.bucket import Bucket, ObjectFault

    bucket, path = Bucket(address), f"checks/{secrets.token_hex(8)}"
    try:
        async with asyncio.timeout(_SECONDS):
            await bucket.replace(path, b"check", None)
            found = await bucket.get(path)
            await bucket.delete([path])
            async for _ in bucket.list("checks"):
                break
    except (ObjectFault, TimeoutError) as fault:
        print(str(fault) or "no answer")
        return _REFUSED if isinstance(fault, ObjectFault) and (fault.is_refusal or bucket.is_folder) else _UNREACHABLE
    if not found or found.content != b"check":
        print("it does not give back what was written")
        return _REFUSED
    return 0


if __name__ == "__main__":
    status = asyncio.run(_try(sys.argv[1]))
    sys.stdout.flush()
    os._exit(status)  # One of obstore's threads can crash an interpreter that is shutting down.
