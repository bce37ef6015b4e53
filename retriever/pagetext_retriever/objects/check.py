"""Tries the object store at the start and for `doctor`, and says what to mend."""

import json
import subprocess
import sys
from typing import NamedTuple

from pagetext_common.errors import SetupError

DENIALS, NO_ANSWER = ("AccessDenied", "HTTP 403"), "no answer"
_PROBE = "pagetext_retriever.objects.probe"
_VARIABLES = "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL"


class FailedCall(NamedTuple):
    call: str
    permission: str
    folder: str
    reason: str
    is_refusal: bool
    """Whether the store answered, and waiting will not help."""

    @property
    def is_read(self) -> bool:
        return self.permission not in ("s3:PutObject", "s3:DeleteObject")


def check_object_store(address: str) -> str | None:
    """Says what is wrong if it cannot be reached, or only refuses writes. Raises SetupError if it refuses reads.

    The calls run in another process, since the caller goes on to fork, which obstore's threads would not survive.
    """
    probe = subprocess.run([sys.executable, "-Pm", _PROBE, address], capture_output=True, text=True, check=False)
    if probe.returncode:
        raise SetupError(f"PAGETEXT_OBJECT_STORE: {address} cannot be opened. {_advice(address, [])}")
    failed = [FailedCall(*fields) for fields in json.loads(probe.stdout)]
    if not failed:
        return None
    problem = f"{address} refuses {_described(failed)}. {_advice(address, failed)}"
    if any(call.is_read and call.is_refusal for call in failed):
        raise SetupError(f"PAGETEXT_OBJECT_STORE: {problem}")
    if any(call.is_read or call.reason == NO_ANSWER for call in failed):
        return f"{address} cannot be reached ({failed[-1].reason}). Check AWS_ENDPOINT_URL, and that the store runs."
    return problem


def _described(failed: list[FailedCall]) -> str:
    folders: dict[tuple[str, str], dict[str, None]] = {}
    for each in failed:
        folders.setdefault((each.call, each.reason), {})[f"{each.folder}/"] = None
    return "; ".join(f"{call} under {', '.join(under)} ({reason})" for (call, reason), under in folders.items())


def _advice(address: str, failed: list[FailedCall]) -> str:
    if not address.startswith("s3://"):
        return "Check that it is a folder that this user may read and write, and that its disk has room."
    if denied := dict.fromkeys(call.permission for call in failed if call.reason in DENIALS):
        untried = " s3:PutObject is needed too, and is tried once its object can be deleted."
        return f"Allow {', '.join(denied)} for the key in AWS_ACCESS_KEY_ID.{untried * ('s3:DeleteObject' in denied)}"
    if failed and not any(call.is_read for call in failed):
        return "Check that the bucket takes writes, and has room."
    return f"Check the bucket, {_VARIABLES}."
