"""The languages that OCR is asked for, checked against those that Tesseract has."""

import re
import subprocess


def installed_languages(typed: str) -> str:
    """As Tesseract spells them, such as `eng+deu`. A ValueError names what to install."""
    names = list(dict.fromkeys(re.findall(r"[^\s,;+\"'\ufeff]+", typed.lower().replace("-", "_"))))
    if not names:
        return ""
    installed = _installed()
    known = {name.lower(): name for name in installed or ()}
    missing = [name for name in dict.fromkeys([*names, "osd"]) if name not in known]
    odd = [name for name in missing if not re.fullmatch(r"(?!off|yes)[a-z]{3}(?:_[a-z]+)*", name)]
    if odd or names == ["osd"]:
        raise ValueError(
            f"{(odd or names)[0]!r} is no language of Tesseract's. Name them by its codes, as in eng+deu+chi_sim, or "
            "none to turn OCR off. `tesseract --list-langs` shows those that are installed."
        )
    packages = " ".join(f"tesseract-ocr-{name.replace('_', '-')}" for name in missing)
    if installed is None:
        raise ValueError(f"tesseract is not installed. On Debian: apt-get install tesseract-ocr {packages}")
    if missing:
        raise ValueError(f"Tesseract has no data for {', '.join(missing)}. On Debian: apt-get install {packages}")
    return "+".join(known[name] for name in names if name != "osd")


def _installed() -> list[str] | None:
    try:
        listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=False)
    except OSError:
        return None
    return listing.stdout.splitlines()[1:]
