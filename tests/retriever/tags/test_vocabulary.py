import re

import pytest

from pagetext_common.errors import SetupError
from pagetext_common.urls import digest
from pagetext_retriever.tags.vocabulary import Vocabulary

IDS = ["shelves.sports", "shelves.games", "topics.football", "topics.rugby", "topics.since-deleted"]


@pytest.fixture
def load(tmp_path):
    def read(source):
        (tmp_path / "v.toml").write_text(source)
        return Vocabulary(tmp_path / "v.toml")

    return read


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("", "sports games football rugby"),
        ('topics.football.name = "Soccer"', "sports games Soccer rugby"),
        ('\ufeff\r\n[Topics." Football "]\r\nName = " Soccer "\r\n', "sports games Soccer rugby"),
        ('topics.rugby.merge_into = "football"', "sports games football"),
        ('topics.rugby.merge_into = "golf"\ntopics.golf.merge_into = "tennis"', "sports games football tennis"),
        ("shelves.games.hidden = true", "sports football rugby"),
        ('topics.rugby.remove_from = ["A.example/1?utm_source=x"]', "sports games football"),
        ('topics.rugby.remove_from = "https://a.example/2"', "sports games football rugby"),
        ('topics.rugby.merge_into = "golf"\ntopics.golf.remove_from = ["a.example/1"]', "sports games football"),
    ],
)
def test_one_line_changes_names_and_not_what_is_voted_for(load, line, names):
    vocabulary = load(line)
    assert vocabulary.names(IDS, [digest("https://a.example/1")]) == names.split()
    assert vocabulary.tags == Vocabulary().tags


def test_a_vocabulary_can_stand_alone(load):
    vocabulary = load('use_shipped = false\n[shelves.bees]\nwords = "hive, queen bee"')
    assert [(entry.id, entry.words) for entry in vocabulary.tags] == [("shelves.bees", ("hive", "queen bee"))]


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ('topics.footbal.name = "Soccer"', "topics.footbal: has no words"),
        ('topics.bees.words = ["hive"]', "topics.bees: needs a shelf"),
        ('topics.rugby.merge_into = "nothing"', "topics.rugby: merge_into must"),
        (
            'topics.rugby.merge_into = "golf"\ntopics.golf.merge_into = "rugby"',
            "topics.rugby: merge_into leads in a circle",
        ),
        ('topics.rugby.name = "Football"', "topics.rugby: has the same name as topics.football"),
        ('topics.rugby.name = " "', "topics.rugby.name: must be 1 to 100"),
        ("topics.rugby.hide = true", "topics.rugby: 'hide' is unknown"),
        ('topics.rugby.hidden = "no"', "topics.rugby.hidden"),
        ('topics.rugby.remove_from = ["no url"]', "topics.rugby.remove_from"),
        ('topics.rugby.name = "a"\ntopics.Rugby.name = "b"', "topics.rugby: is there twice"),
        ('topics.rugby.name = "a"\ntopics." rugby".name = "b"', "topics.rugby: is there twice"),
        ("[topics.rugby]\n[topics.rugby]", "not valid TOML"),
        ("use_shipped = false", "needs entries"),
    ],
)
def test_a_mistake_names_its_entry(load, source, told):
    with pytest.raises(SetupError, match=re.escape(told)):
        load(source)


def test_accents_read_the_same_however_they_are_composed(load):
    read = []
    for word in ("caf\u00e9", "cafe\u0301"):
        vocabulary = load(f'shelves."{word}" = {{name = "{word}", words = "{word}", aliases = "{word}s"}}')
        read.append((vocabulary.tags, vocabulary.digest))
    assert read[0] == read[1]
