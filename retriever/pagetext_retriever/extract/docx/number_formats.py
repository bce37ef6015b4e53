"""A count in each of Word's number formats."""

import re
from collections.abc import Sequence
from string import ascii_lowercase
from unicodedata import normalize

from pagetext_retriever.extract.document.lists import spelled


def _from(first: str, count: int) -> str:
    return "".join(chr(ord(first) + step) for step in range(count))


_HAN, _HANGUL = "〇一二三四五六七八九", "영일이삼사오육칠팔구"
_STEMS, _BRANCHES = "甲乙丙丁戊己庚辛壬癸", "子丑寅卯辰巳午未申酉戌亥"
_CASED = {
    ("lowerLetter", "upperLetter"): ascii_lowercase,
    ("russianLower", "russianUpper"): "абвгдежзиклмнопрстуфхцчшщыэюя",
    ("α", "Α"): "αβγδεζηθικλμνξοπρστυφχψω",
}
_ALPHABETS = {
    **{lower: letters for (lower, _), letters in _CASED.items()},
    **{upper: letters.upper() for (_, upper), letters in _CASED.items()},
    "chicago": "*†‡§",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    # Word has these two names the wrong way round.
    "hindiVowels": _from("क", 37),
    "hindiConsonants": _from("अ", 16),
    "thaiLetters": "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
}
"""After z come aa, bb and cc."""
_KANA = {"aiueo": _from("ｱ", 44) + "ｦﾝ", "iroha": "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑｳヰﾉｵｸﾔﾏｹﾌｺｴﾃｱｻｷﾕﾒﾐｼヱﾋﾓｾｽﾝ"}
_CYCLES: dict[str, Sequence[str]] = {
    **_KANA,
    **{form + "FullWidth": normalize("NFKC", letters) for form, letters in _KANA.items()},
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "ideographZodiacTraditional": [_STEMS[at % 10] + _BRANCHES[at % 12] for at in range(60)],
}
_SERIES: dict[str, Sequence[str]] = {
    **dict.fromkeys(("decimalEnclosedCircle", "decimalEnclosedCircleChinese"), _from("①", 20)),
    "decimalEnclosedParen": _from("⑴", 20),
    "decimalEnclosedFullstop": _from("⒈", 20),
    "ideographEnclosedCircle": _from("㈠", 10),
    "ideographTraditional": _STEMS,
    "ideographZodiac": _BRANCHES,
    "koreanLegal": [
        tens + ones
        for tens in ("", *"열 스물 서른 마흔 쉰 예순 일흔 여든 아흔".split())
        for ones in ("", *"하나 둘 셋 넷 다섯 여섯 일곱 여덟 아홉".split())
    ][1:],
    "vietnameseCounting": "một hai ba bốn năm sáu bảy tám chín mười".split(),
    "hindiCounting": "एक दो तीन चार पाँच छह सात आठ नौ दस".split(),
    "thaiCounting": "หนึ่ง สอง สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ".split(),
}
"""Past their ends, digits."""
_DIGITS = {
    **dict.fromkeys(("decimalFullWidth", "decimalFullWidth2"), _from("０", 10)),
    **dict.fromkeys(("ideographDigital", "japaneseDigitalTenThousand", "taiwaneseDigital"), _HAN),
    "koreanDigital": _HANGUL,
    "koreanDigital2": "零" + _HAN[1:],
    "hindiNumbers": _from("०", 10),
    "thaiNumbers": _from("๐", 10),
}
_COUNTING = {
    **dict.fromkeys(("chineseCounting", "taiwaneseCounting"), (_HAN + "十百千", "〇", "^一(?=十)")),
    **dict.fromkeys(("chineseCountingThousand", "taiwaneseCountingThousand"), (_HAN + "十百千", "零", "^一(?=十)")),
    "chineseLegalSimplified": ("零壹贰叁肆伍陆柒捌玖拾佰仟", "零", ""),
    "ideographLegalTraditional": ("零壹貳參肆伍陸柒捌玖拾佰仟", "零", ""),
    "japaneseCounting": (_HAN + "十百千", "", "一(?=.)"),
    "japaneseLegal": ("〇壱弐参四伍六七八九拾百阡", "", ""),
    "koreanCounting": (_HANGUL + "십백천", "", "일(?=.)"),
}
"""The signs for 0 to 10, 100 and 1000; the sign for skipped places; and where a one is left unsaid."""
_HEBREW = (("", *"קרשת", "תק", "תר", "תש", "תת", "תתק"), ("", *"יכלמנסעפצ"), ("", *"אבגדהוזחט"))
_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINAL_ENDS = {"one": "first", "two": "second", "three": "third", "ve": "fth", "ght": "ghth", "nine": "ninth"}
_ORDINAL_ENDS |= {"y": "ieth", "": "th"}


def formatted(count: int, form: str) -> str:
    """`form` is a `numFmt`, or the first sample of a custom one, such as `001`. What is unknown gives digits."""
    if form == "none":
        return ""
    if form in _DIGITS:
        return "".join(_DIGITS[form][int(digit)] for digit in str(count))
    if form == "decimalZero" or form.isdecimal():
        return str(count).zfill(len(form) if form.isdecimal() else 2)
    return (0 < count < 4000 and _in_signs(count, form)) or str(count)


def _in_signs(count: int, form: str) -> str:
    if letters := _ALPHABETS.get(form):
        rounds, at = divmod(count - 1, len(letters))
        return letters[at] * (rounds + 1)
    if cycle := _CYCLES.get(form):
        return cycle[(count - 1) % len(cycle)]
    if count <= len(series := _SERIES.get(form, "")):
        return series[count - 1]
    if form in _COUNTING:
        return _counted(count, *_COUNTING[form])
    match form:
        case "lowerRoman" | "upperRoman":
            return spelled(count, "i" if form == "lowerRoman" else "I")
        case "hex":
            return f"{count:X}"
        case "numberInDash":
            return f"- {count} -"
        case "ordinal":
            return f"{count}{'th' if count // 10 % 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(count % 10, 'th')}"
        case "cardinalText":
            return _in_english(count).capitalize()
        case "ordinalText":
            end = next(filter((words := _in_english(count)).endswith, _ORDINAL_ENDS))
            return (words.removesuffix(end) + _ORDINAL_ENDS[end]).capitalize()
        case "hebrew1" if count < 1000:
            signs = "".join(place[int(digit)] for place, digit in zip(_HEBREW, f"{count:03}", strict=True))
            return signs.replace("יה", "טו").replace("יו", "טז")  # 15 and 16 are 9+6 and 9+7.
    return ""


def _counted(count: int, signs: str, gap: str, unsaid: str) -> str:
    places = reversed(list(zip(str(count)[::-1], ("", *signs[10:]), strict=False)))
    text = "".join(" " if digit == "0" else signs[int(digit)] + unit for digit, unit in places)
    return re.sub(unsaid, "", gap.join(text.split()))


def _in_english(count: int) -> str:
    if count < 20:
        return _ONES[count]
    if count < 100:
        return _TENS[count // 10 - 2] + f"-{_ONES[count % 10]}" * (count % 10 > 0)
    size, name = (100, "hundred") if count < 1000 else (1000, "thousand")
    return f"{_ONES[count // size]} {name}" + f" {_in_english(count % size)}" * (count % size > 0)
