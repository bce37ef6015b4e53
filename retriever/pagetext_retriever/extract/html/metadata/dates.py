"""Dates, as machines and people write them."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime

# Most European languages, Turkish, Indonesian and Arabic.
_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero ene gennaio gen janeiro januari stycznia styczeń ledna ocak"
    " января січня tammikuuta ianuarie ιανουαρίου يناير",
    "february feb februar février févr fév febrero febbraio fevereiro februari lutego luty února şubat февраля"
    " лютого helmikuuta februarie φεβρουαρίου فبراير",
    "march mar märz maerz mär mrz mars marzo março maart mrt marts marca marzec března mart марта березня"
    " maaliskuuta martie μαρτίου maret március مارس",
    "april apr avril avr abril abr aprile kwietnia kwiecień dubna nisan апреля квітня huhtikuuta aprilie απριλίου"
    " április أبريل",
    "may mai mayo maggio maio mei maj maja května mayıs мая травня toukokuuta μαΐου május مايو",
    "june jun juni juin junio giugno giu junho czerwca czerwiec června haziran июня червня kesäkuuta iunie ιουνίου"
    " június يونيو",
    "july jul juli juillet juil julio luglio lug julho lipca lipiec července temmuz июля липня heinäkuuta iulie"
    " ιουλίου július يوليو",
    "august aug août agosto ago augustus augusti sierpnia sierpień srpna ağustos августа серпня elokuuta αυγούστου"
    " agustus augusztus أغسطس",
    "september sep sept septembre septiembre settembre set setembro września wrzesień září eylül сентября вересня"
    " syyskuuta septembrie σεπτεμβρίου szeptember سبتمبر",
    "october oct oktober okt octobre octubre ottobre ott outubro out października październik října ekim октября"
    " жовтня lokakuuta octombrie οκτωβρίου أكتوبر",
    "november nov novembre noviembre novembro listopada listopad listopadu kasım ноября листопада marraskuuta"
    " noiembrie νοεμβρίου نوفمبر",
    "december dec dezember dez décembre diciembre dic dicembre dezembro desember grudnia grudzień prosince aralık"
    " декабря грудня joulukuuta decembrie δεκεμβρίου ديسمبر",
)
_STAMP = re.compile(
    r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:[.,]\d+)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)(?![\d:+-])", re.ASCII
)
_MAIL = re.compile(r"\w{3}, \d\d? \w{3} \d{4} \d\d:\d\d(?::\d\d)? (?:[+-]\d{4}|GMT)")
_DIGITS = re.compile(r"\d\d")
_NAME = r"(?P<m>[^\W\d_]{3,12})"
_FORMS = tuple(
    re.compile(form)
    for form in (
        r"(?<!\d)(?P<y>\d{4}) ?[-/.年년] ?(?P<m>\d\d?) ?[-/.月월] ?(?P<d>\d\d?)(?!\d)",
        rf"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th|er|º)?[-./ ]{{0,2}}(?:de |of )?"
        rf"{_NAME}[-.,/ ]{{1,3}}(?:del? )?(?P<y>\d{{4}})(?!\d)",
        rf"(?<!\d)(?P<y>\d{{4}})(?:\. |[-/]){_NAME}[-/ ](?P<d>\d\d?)(?![\d:])",
        rf"(?<![\d.])(?P<d>\d\d?)(?:\. ?|-){_NAME}(?:\.? |-)(?P<y>\d\d)(?![\d:]|\.\d| Uhr)",
        rf"(?<![^\W\d]){_NAME}\.? (?P<d>\d\d?),? ['’](?P<y>\d\d)(?!\d)",
        rf"(?<![^\W\d]){_NAME}[-./]? ?(?P<d>\d\d?)(?:st|nd|rd|th)?(?: ?[-,./] ?| )"
        r"(?:[\d:]{8} \w+ )?(?P<y>\d{4})(?!\d)",
        r"(?<![\d.])(?P<d>\d\d?)(?P<mark>[-/.]| [-/.|]) ?(?P<m>\d\d?)(?P=mark) ?(?P<y>\d{4})(?!\d)",
        r"(?<![\w./])(?P<d>\d\d?)(?P<mark>[/.])(?P<m>\d\d)(?P=mark)(?P<y>\d\d)(?![\d/]|\.\d)",
        r"^(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?:T|$|\d{4}$|\d{6}$)",
    )
)


def _plain(name: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFD", name.casefold().replace("ı", "i"))))


_MONTHS = {_plain(name): number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}


def writes_month_first(language: str | None) -> bool:
    return (language or "en") in ("en", "en-US")


def parse_date(text: str, *, month_first: bool = True) -> str | None:
    """The first date in a text: a timestamp if it has an offset, else a day. `month_first` decides 03/04/2020."""
    text = " ".join(text[:2000].split())[:300]
    with suppress(ValueError, OverflowError):
        if moment := _moment(text):
            return moment.isoformat() if _is_plausible(moment.year) else None
    return next((day for _, _, day in find_days(text, month_first=month_first)), None)


def find_days(text: str, *, month_first: bool = True) -> Iterator[tuple[int, int, str]]:
    """The start, end and ISO form of each day that a text names, in order."""
    if not _DIGITS.search(text):
        return
    for match in sorted((match for form in _FORMS for match in form.finditer(text)), key=re.Match.start):
        year, day = int(match["y"]), int(match["d"])
        month = int(match["m"]) if match["m"].isdecimal() else _MONTHS.get(_plain(match["m"]), 0)
        mark = match.groupdict().get("mark")
        if mark and (month > 12 or (month_first and mark.strip() != "." and day <= 12)):
            month, day = day, month
        if len(match["y"]) == 2:
            year += 1900 if year > 68 else 2000
        with suppress(ValueError):
            if _is_plausible(year):
                yield match.start(), match.end(), date(year, month, day).isoformat()


def _moment(text: str) -> datetime | None:
    if stamp := _STAMP.match(text):
        return datetime.fromisoformat(f"{stamp[1]}T{stamp[2]}{'Z' if stamp[3].isalpha() else stamp[3]}")
    if _MAIL.fullmatch(text):
        moment = parsedate_to_datetime(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if re.fullmatch(r"1\d{9}(?:\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    return None


def _is_plausible(year: int) -> bool:
    # 1970 and 0001 are what an unset field turns into.
    return 1800 <= year <= date.today().year + 1 and year != 1970
