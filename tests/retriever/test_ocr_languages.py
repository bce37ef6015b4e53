import pytest

from pagetext_retriever.ocr_languages import installed_languages


@pytest.mark.parametrize("typed", ["eng", " ENG\r\n", "Eng, eng", "eng + osd", '"eng"', "\ufeffeng;"])
def test_languages_are_taken_as_people_type_them(typed):
    assert installed_languages(typed) == "eng"


@pytest.mark.parametrize(
    ("files", "typed", "complaint"),
    [
        ("eng osd", "eng, DEU chi-sim", "apt-get install tesseract-ocr-deu tesseract-ocr-chi-sim$"),
        ("eng", "eng", "apt-get install tesseract-ocr-osd$"),
        ("eng osd", "en", "'en' is no language"),
        ("eng osd", "true", "'true' is no language"),
        ("eng osd", "osd", "'osd' is no language"),
    ],
)
def test_what_is_missing_is_named(files, typed, complaint, tmp_path, monkeypatch):
    for name in files.split():
        (tmp_path / f"{name}.traineddata").touch()
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    with pytest.raises(ValueError, match=complaint):
        installed_languages(typed)


def test_tesseract_is_needed_only_once_a_language_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert installed_languages(" ") == ""
    with pytest.raises(ValueError, match=r"not installed.*apt-get install tesseract-ocr tesseract-ocr-eng"):
        installed_languages("eng")
