import pytest

from pagetext.commands.lists.dates import iso_date

SPELLINGS = {
    "2023-11-14T22:13:20Z": [
        *("1700000000", "1700000000.5", "1700000000123", "1700000000123456", "13344473600000000"),
        *("2023-11-14T22:13:20.519Z", "2023-11-15T00:13:20+0200", "2023-11-14 17:13:20.519000-05:00"),
        *("2023-11-14 22:13:20", "2023-11-14 22:13:20 UTC"),
    ],
    "2023-11-14": ["2023-11-14", "20231114", "14/11/2023", "11/14/2023 10:13 PM", "14.11.2023", "Nov 14, 2023"],
    None: ["", "0", "-11644473600"],
}


@pytest.mark.parametrize("meant", SPELLINGS)
def test_a_date_is_given_in_utc_or_as_a_day(meant):
    assert {written: iso_date(written) for written in SPELLINGS[meant]} == dict.fromkeys(SPELLINGS[meant], meant)


@pytest.mark.parametrize(
    "written", ["01/02/2024", "1.2.2024 10:00", "14/11/23", "45244", "202311", "1.7E+09", "31/31/2023", "soon"]
)
def test_a_doubtful_date_is_not_guessed(written):
    with pytest.raises(ValueError):
        iso_date(written)
