import pytest

from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.finish.article import finish
from pagetext_retriever.model.document import Document
from tests.support.pages import PARAGRAPHS, page, paragraphs

GERMAN = ["Der Schleusenwärter öffnet um sieben Uhr die oberen Tore, wenn der erste Kahn um die Biegung kommt."] * 3
SOMALI = ["Doonyaha waxay yimaadaan subax kasta, dadkuna waxay ka iibsadaan rooti iyo caano guriga yar ee webiga."] * 3
LOG = ["6:51:42 AM: build started " + "─" * 90] * 4


@pytest.mark.parametrize(
    ("declared", "texts", "language"),
    [("en-GB", PARAGRAPHS, "en-GB"), ("en", GERMAN, "de"), ("", GERMAN, "de"), ("so", SOMALI, "so"), ("en", LOG, "en")],
)
def test_only_enough_words_overrule_a_declared_language_that_the_detector_knows(declared, texts, language):
    source = page(body=paragraphs(texts), lang=declared).encode()
    assert finish(pipeline.draft(Document("https://a.example/", "", source, kind="html"))).metadata.language == language
