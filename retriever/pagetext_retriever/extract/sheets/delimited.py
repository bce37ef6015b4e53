"""The reader for CSV and TSV files. Cells stay the text that they are."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterator
from io import StringIO

from pagetext_common.article import Metadata
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.sheets.tables import draft_of

# The first wins a tie, since a cell more often holds a comma than a semicolon or a tab.
_DELIMITERS = "\t;,|"
_DECLARED = re.compile(r'\s*"?sep=([^"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
_SAMPLE_CHARACTERS = 50_000

csv.field_size_limit(sys.maxsize)  # The file's size is limited already.


def read(reading: Reading) -> Draft:
    source = reading.decoded().lstrip("\ufeff").rstrip("\x1a")
    if declared := _DECLARED.match(source):
        source, delimiter = source[declared.end() :], declared[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _even_rows(source[:_SAMPLE_CHARACTERS], each))
    rows = (dict(enumerate(row)) for row in _rows(source, delimiter) if any(row))
    metadata = Metadata(url=reading.document.url, kind="table", title=reading.document.name or None)
    return draft_of(reading, [("", rows)], metadata)


def _rows(source: str, delimiter: str) -> Iterator[list[str]]:
    # Many programs write TSV with no quoting, where a cell may begin with a quotation mark.
    quote = None if delimiter == "\t" and not _is_quoted_well(source, delimiter) else '"'
    return csv.reader(StringIO(source, newline=""), delimiter=delimiter, quotechar=quote, skipinitialspace=True)


def _is_quoted_well(source: str, delimiter: str) -> bool:
    try:
        for _ in csv.reader(StringIO(source, newline=""), delimiter=delimiter, strict=True):
            pass
    except csv.Error:
        return False
    return True


def _even_rows(sample: str, delimiter: str) -> int:
    """How many rows it splits into the same number of cells. `csv.Sniffer` is misled by a title or a decimal comma."""
    rows = csv.reader(StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
