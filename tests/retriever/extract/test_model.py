import pytest

from pagetext_retriever.extract.html.blocks import cut
from pagetext_retriever.extract.html.choose import model
from pagetext_retriever.extract.html.choose.features import features
from pagetext_retriever.extract.html.choose.features.measures import Measures
from pagetext_retriever.extract.html.choose.features.regions import Outline
from pagetext_retriever.extract.html.clues import Clues
from pagetext_retriever.extract.html.parse import parse
from tests.support.pages import page


def test_the_model_refuses_features_that_it_was_not_trained_on():
    measures = Measures(cut(parse(page())), Clues())
    table, outline = features(measures), Outline.of(measures)
    assert model.shipped().probabilities(table, outline).max() > 0.5
    for names, cause in (((*table.names, "class new"), "class new"), (table.names[::-1], "order")):
        with pytest.raises(ValueError, match=cause):
            model.shipped().probabilities(table._replace(names=names), outline)
