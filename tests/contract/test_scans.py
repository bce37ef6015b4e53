from tests.support.scans import pictures, prose, scan, typeset, words
from tests.support.server import code, run, until


def test_turning_ocr_on_outdates_a_scans_failure_and_a_mixed_files_article(launch, origin):
    [text] = prose(1)
    [page] = pictures(typeset([text], size=(340, 260)))
    urls = [origin.add("/scan", scan([page])), origin.add("/mixed", scan([["A typed covering letter."], page]))]
    server = launch("serve")
    alone, mixed = server.batch(urls)
    assert (code(alone), mixed["article"]["incomplete"], mixed["article"]["ocr"]) == ("no_content", True, False)
    server.stop()

    server = launch("serve", ocr_languages="ENG")
    article = server.one(urls[0])["article"]
    assert (words(article["html"]), article["ocr"], article["incomplete"]) == (words(text), True, False)
    until(lambda: not server.one(urls[1])["article"]["incomplete"])


def test_doctor_names_the_package_of_a_missing_language(tmp_path):
    result = run("doctor", "serve", ocr_languages="eng", env={"TESSDATA_PREFIX": str(tmp_path)})
    assert (result.returncode, "apt-get install tesseract-ocr-eng" in result.stdout) == (1, True)
