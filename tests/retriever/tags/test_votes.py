import asyncio
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetext_common import entry
from pagetext_common.article import Article, Metadata
from pagetext_retriever.jobs.entries import Entries
from pagetext_retriever.model.records import Record
from pagetext_retriever.tags.tagger import Tagger
from pagetext_retriever.tags.vocabulary import Vocabulary
from pagetext_retriever.tags.votes import choose
from pagetext_retriever.tags.words import split
from tests.support.pages import PARAGRAPHS
from tests.support.subjects import BEES, FOOTBALL

SHIPPED, URL = Tagger(Vocabulary()), "https://a.example/"


def tags(text, tagger=SHIPPED, **metadata):
    choices = choose(tagger.packed, Metadata(url=URL, **{"word_count": 50} | metadata), text)
    return tagger.vocabulary.names([choice.id for choice in choices], ())


@pytest.mark.parametrize(
    ("text", "shelf", "topic"),
    [
        (FOOTBALL, "sports", "football"),
        (
            "Les électeurs ont voté dimanche, et le candidat de l’opposition conteste le scrutin.",
            "politics",
            "elections",
        ),
        ("Das Weltraumteleskop fand einen Planeten in einer fernen Galaxie.", "science", "space"),
        ("Врачи сообщили о новой вакцине против гриппа.", "health", "health care"),
        ("央行宣布降息，银行贷款和存款利率随之下降。", "money", "banking"),
        ("भारतीय टीम ने क्रिकेट मैच जीता, गेंदबाज ने पांच विकेट लिए", "sports", "cricket"),
        ("Knead the DOUGH, add butter and flour, and bake the bread in a hot oven.", "food", "baking"),
    ],
)
def test_a_text_in_any_common_language_gets_its_shelf_first_and_its_topic(text, shelf, topic):
    found = tags(text)
    assert (found[0], topic in found, len(found) <= 6) == (shelf, True, True)


def test_a_text_on_one_subject_gets_no_other_tag():
    assert tags(FOOTBALL) == ["sports", "football"]


def test_a_text_with_no_clear_subject_gets_one_shelf_and_no_topic():
    [shelf] = tags("It seemed rather odd at first, though nobody could quite say why, and afterwards we forgot it.")
    assert f"shelves.{shelf}" in {tag.id for tag in SHIPPED.vocabulary.tags}


def test_a_text_on_two_subjects_gets_both():
    found = tags("Knead the dough with flour and butter, and bake it. The striker beat the goalkeeper with a penalty.")
    assert set(found) == {"food", "baking", "sports", "football"}


@pytest.mark.parametrize(
    ("text", "aside"),
    [
        (" ".join(PARAGRAPHS), {"food", "baking"}),
        (" ".join(PARAGRAPHS).replace("bread", "aspirin").replace("oven", "pharmacy"), {"health", "medicine"}),
    ],
)
def test_a_passing_mention_earns_no_shelf_and_no_topic(text, aside):
    found = tags(text, title="A morning at the lock")
    assert (len(found), aside & set(found)) == (1, set())


def test_a_text_on_many_subjects_gets_six_at_most():
    text = "football rugby tennis golf cricket baseball basketball boxing skiing cycling marathon"
    assert len(tags(text)) == 6


def test_words_are_split_at_the_punctuation_of_any_script():
    assert sorted(split("l’été—c++, snake_case\u00a0ok «да» 4k电视\ud800x")) == sorted(
        ["l", "été", "c", "snake", "case", "ok", "да", "4k", "电视", "x"]
    )


def test_a_vocabulary_of_shelves_alone_is_enough(tmp_path):
    (path := tmp_path / "v.toml").write_text(
        'use_shipped = false\nshelves.bees.words = "hive, honey"\nshelves.ball.words = "striker, goalkeeper"'
    )
    tagger = Tagger(Vocabulary(path))
    assert (tags(BEES, tagger), tags(FOOTBALL, tagger)) == (["bees"], ["ball"])


def test_a_short_or_unknown_text_gets_none():
    assert tags(FOOTBALL, word_count=49) == tags("ᚠᚢᚦ ᚨᚱᚲ 12345 " * 30) == []


def test_a_publishers_tag_that_is_an_alias_is_evidence():
    assert "gambling" not in tags(FOOTBALL, tags=["odds and ends"])
    assert {"sports", "gambling"} <= set(tags(FOOTBALL, tags=[" BETTING"]))


def test_a_new_entry_needs_only_a_few_words_even_ones_that_the_table_lacks(tmp_path):
    (path := tmp_path / "v.toml").write_text(
        """[topics.bees]
        shelf = "home"
        words = ["bees", "hive", "honey"]
        [topics.own]
        shelf = "programming"
        words = ["zorblax", "c++"]"""
    )
    tagger = Tagger(Vocabulary(path))
    assert "bees" in tags(BEES, tagger)
    assert "bees" in tags("Los apicultores recogen la miel de las abejas en la colmena.", tagger)
    assert "own" in set(tags("Notes on Zorblax.", tagger)) & set(tags("Notes on C++.", tagger))
    assert not {"bees", "own"} & set(tags(FOOTBALL, tagger))


def stored(text):
    return Record(payload=entry.pack(URL, Article(Metadata(url=URL, word_count=50), "", text, ""), []))


def test_renaming_reads_no_text(tmp_path):
    (path := tmp_path / "v.toml").write_text('shelves.food.name = "Eating"')
    shipped, renamed = Entries(SHIPPED), Entries(Tagger(Vocabulary(path)))
    record = replace(asyncio.run(shipped.updated(URL, stored(FOOTBALL))), tag_ids=["shelves.food"])
    assert (shipped.is_current(record), renamed.is_current(record)) == (True, False)
    assert entry.unpack(asyncio.run(renamed.updated(URL, record)).payload).metadata.auto_tags == ["Eating"]


@given(st.text('a"\\\n\x01é語😀'), st.integers(1, 20))
def test_the_start_of_a_stored_text_is_read_wherever_it_is_cut(text, characters):
    start = entry.unpack(stored(text).payload).text_start(characters)
    assert text.startswith(start)
    assert len(start) >= min(len(text), characters // 2 - 1)


def test_a_moved_record_keeps_its_ids_and_is_named_for_its_new_address(tmp_path):
    (path := tmp_path / "v.toml").write_text('shelves.ideas.remove_from = "https://b.example/"')
    record = replace(stored(FOOTBALL), tag_ids=["shelves.ideas", "shelves.law"])
    moved = Entries(Tagger(Vocabulary(path))).written("https://b.example/", record)
    assert entry.unpack(moved.payload).metadata.auto_tags == ["law"]
