"""A number as Excel's format code shows it, with English names and separators."""

import calendar
import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne

# Codes 14, 22, 27 to 36 and 50 to 58 follow the viewer's region, so they get the one order that nobody misreads.
BUILT_IN = {
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd"),
    **dict.fromkeys([21, *range(32, 36)], "h:mm:ss"),
    **dict.fromkeys([5, 6, 37, 38, 41, 42], "#,##0;(#,##0)"),
    **dict.fromkeys([7, 8, 39, 40, 43, 44], "#,##0.00;(#,##0.00)"),
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
}
_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|g*e+|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL
)
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]")
_ERA_YEAR = re.compile(r"g*e+")
_CONDITION = re.compile(r"\[([<>]=?|=|<>)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "<>": ne}
_FRACTION = re.compile(r"([#0?] +)?[#0?]+/([#?]+|[1-9]\d*)")
_PADDING = {"0": "0", "#": "", "?": ""}
_LONGEST_CODE = 255

Tokens = list[str]


def shown(value: str, code: str, from_1904: bool = False) -> str:
    """A number that its format cannot show is given plainly."""
    try:
        amount = Decimal(f"{float(value):.15g}")  # Excel keeps 15 digits.
    except ValueError:
        return value
    if code and len(code) <= _LONGEST_CODE and amount.is_finite():
        with suppress(ArithmeticError, ValueError):
            tokens, is_date, signed = _section(code, amount)
            if is_date:
                return _date(tokens, amount, from_1904)
            text = _number(tokens, abs(amount)).strip()
            return "-" + text if signed and amount < 0 and re.search("[1-9]", text) else text
    return _general(amount)


def _general(amount: Decimal) -> str:
    return f"{float(amount):.15G}"


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[tuple[Tokens, bool, re.Match[str] | None]]:
    sections: list[Tokens] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        elif _ERA_YEAR.fullmatch(token):
            sections[-1].append("yyyy")
        else:
            sections[-1].append(token.lower() if _DATE_PART.fullmatch(token.lower()) else token)
    return [
        (each, any(map(_DATE_PART.fullmatch, each)), next(filter(None, map(_CONDITION.fullmatch, each)), None))
        for each in sections[:3]
        if "@" not in each or each is sections[0]
    ]


def _section(code: str, amount: Decimal) -> tuple[Tokens, bool, bool]:
    """The part of the code for this number, whether it is a date's, and whether a minus is still to be written."""
    sections = _sections(code)
    if any(condition for _, _, condition in sections):
        for tokens, is_date, condition in sections:
            if not condition or _COMPARISONS[condition[1]](amount, Decimal(condition[2])):
                return tokens, is_date, not {"-", "\\-", "(", "\\("} & set(tokens[:3])
        raise ValueError(code)
    at = 1 if amount < 0 and len(sections) > 1 else 2 if amount == 0 and len(sections) > 2 else 0
    return *sections[at][:2], at == 0


def _literal(token: str) -> str:
    if token.startswith("[$"):  # A currency, then a locale.
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": "", "[": ""}.get(token[0], token)


def _rounded(amount: Decimal, places: int = 0) -> Decimal:
    return amount.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)


def _number(tokens: Tokens, amount: Decimal) -> str:
    # One character for each token, so that quoted text is never taken for a part of the number.
    shape = "".join(token if len(token) == 1 else "E" if token.upper() in ("E+", "E-") else " " for token in tokens)
    out = [_general(amount) if token.lower() in ("general", "@") else _literal(token) for token in tokens]
    if fraction := _FRACTION.search(shape):
        out[fraction.start() : fraction.end()] = [_fraction(amount, bool(fraction[1]), fraction[2])]
        return "".join(out)
    mantissa, _, power = shape.partition("E")
    whole, _, decimals = mantissa.partition(".")
    before, after = (
        [at for at, sign in enumerate(part, start) if sign in _PADDING]
        for part, start in ((whole, 0), (decimals, len(whole) + 1))
    )
    if not before and not after:
        return "".join(out)
    amount *= 100 ** shape.count("%")
    for commas in re.finditer(r"(?<=[0#?]),+", mantissa):
        out[commas.start() : commas.end()] = [""] * len(commas[0])
        if mantissa[commas.end() : commas.end() + 1] not in _PADDING:
            amount /= 1000 ** len(commas[0])
    if power:
        step = len(before) or 1
        exponent = amount.adjusted() // step * step if amount else 0
        exponent += step * (_rounded(amount.scaleb(-exponent), len(after)) >= 10**step)
        amount = amount.scaleb(-exponent)
        rest = [text for text in out[len(mantissa) + 1 :] if text not in _PADDING]
        out[len(mantissa) :] = [f"E{exponent:+0{power.count('0') + 1}}", *rest]
    digits, _, tail = f"{_rounded(amount, len(after)):.{len(after)}f}".partition(".")
    digits, tail = digits.lstrip("0"), tail.rstrip("0")
    for place, at in enumerate(after):
        out[at] = tail[place : place + 1] or _PADDING[shape[at]]
    if re.search(r"[0#?],[0#?]", whole):
        out[before[0] : before[-1] + 1] = [f"{int(digits or 0):,}" if digits or "0" in whole else ""]
    elif before:
        for at in reversed(before):
            out[at], digits = digits[-1:] or _PADDING[shape[at]], digits[:-1]
        out[before[0]] = digits + out[before[0]]
    else:
        out[len(whole)] = digits + "."
    return "".join(out)


def _fraction(amount: Decimal, is_mixed: bool, denominator: str) -> str:
    is_fixed = denominator.isdigit()
    below = int(denominator) if is_fixed else Fraction(amount).limit_denominator(10 ** len(denominator) - 1).denominator
    above = int(_rounded(amount * below))
    whole, above = divmod(above, below) if is_mixed else (0, above)
    return f"{whole or ''} {above}/{below}".strip() if above else str(whole)


def _date(tokens: Tokens, days: Decimal, from_1904: bool) -> str:
    if days < 0:
        raise ValueError(days)
    places = tokens.count("0")
    seconds = _rounded(days * 86400, places)
    # Excel counts a 29 February 1900, which never was.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if days < 60 else 30)
    moment = start + timedelta(seconds=int(seconds))
    decimals = iter(f"{seconds:.{places}f}".partition(".")[2])
    hour = (moment.hour % 12 or 12) if {"am/pm", "a/p"} & set(map(str.lower, tokens)) else moment.hour
    letters = "".join(token.lstrip("[")[0] for token in tokens if _DATE_PART.fullmatch(token))
    out, seen = [], 0
    for token in tokens:
        if token.lower() in ("am/pm", "a/p"):
            out.append(token.split("/")[moment.hour >= 12])
        elif not _DATE_PART.fullmatch(token):
            out.append(next(decimals) if token == "0" else _literal(token))
        else:
            is_minute = letters[:seen].endswith("h") or letters[seen + 1 :].startswith("s")
            out.append(_date_part(token, moment, hour, int(seconds), is_minute))
            seen += 1
    return "".join(out)


def _date_part(token: str, moment: datetime, hour: int, seconds: int, is_minute: bool) -> str:
    letter, length = token[0], len(token)
    if letter == "[":
        return str(seconds // {"h": 3600, "m": 60, "s": 1}[token[1]]).zfill(length - 2)
    if letter == "y":
        return str(moment.year)[-4 if length > 2 else -2 :]
    if letter in "md" and length > 2:
        name = calendar.month_name[moment.month] if letter == "m" else calendar.day_name[moment.weekday()]
        return name[:3] if length == 3 else name[0] if token == "mmmmm" else name
    parts = {"m": moment.minute if is_minute else moment.month, "d": moment.day, "h": hour, "s": moment.second}
    return str(parts[letter]).zfill(min(length, 2))
