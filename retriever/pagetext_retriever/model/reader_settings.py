"""The settings that readers obey, as a small value that an extractor is sent with each task."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class ReaderSettings:
    """Each field is a copy of the retriever's setting of that name."""

    max_pdf_bytes: int = 50 << 20
    extract_pdf_seconds: float = 60
    ocr_languages: str = ""
    ocr_pages: int = 30
