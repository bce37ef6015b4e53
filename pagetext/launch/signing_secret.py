"""The secret that signs pictures' addresses, on a host that runs both tiers."""

import logging
import os
import secrets
from pathlib import Path

from pydantic import SecretStr

from pagetext_common.errors import SetupError
from pagetext_common.files import decode, read_bytes
from pagetext_common.settings import checked_secret
from pagetext_frontend.settings import FrontendSettings

log = logging.getLogger(__name__)


def secret_file(settings: FrontendSettings, data_dir: Path) -> str | None:
    """The data dir's secret, which is made on the first start. None if the settings have one, or the disk is full."""
    path, draft = data_dir / "signing-secret", data_dir / "signing-secret.new"
    if settings.signing_secret:
        return None
    if path.exists():
        _read(path)
        return str(path)
    try:
        with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            print(secrets.token_hex(32), file=file, flush=True)
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        log.warning("%s cannot be written: %s. Stored pictures are refused until a restart.", path, error.strerror)
        return None
    return str(path)


def with_secret(settings: FrontendSettings, file: str | None) -> FrontendSettings:
    return settings.model_copy(update={"signing_secret": _read(Path(file))}) if file else settings


def _read(path: Path) -> SecretStr:
    try:
        return checked_secret(SecretStr(decode(read_bytes(path), path)))
    except ValueError:
        raise SetupError(
            f"{path} is damaged. Restore it from a backup, or delete it, which voids the addresses of stored pictures."
        ) from None
