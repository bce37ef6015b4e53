"""Scores `auto_tags` against publishers' sections. Each line has `language`, `title`, `text` and `shelf`."""

import argparse
import json
import lzma
from collections import defaultdict
from pathlib import Path
from statistics import mean

from pagetext_common.article import Metadata
from pagetext_retriever.extract.word_count import count_words
from pagetext_retriever.tags.tagger import Tagger
from pagetext_retriever.tags.vocabulary import Vocabulary
from pagetext_retriever.tags.votes import choose


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.score_tags", description=__doc__)
    parser.add_argument("file", type=Path, metavar="SECTIONS.jsonl.xz")
    parser.add_argument("--tuning", action="store_true", help="score the odd lines, and not the held-out even ones")
    arguments, tagger, hits = parser.parse_args(), Tagger(Vocabulary()), defaultdict(list)
    with lzma.open(arguments.file) as lines:
        articles = list(map(json.loads, lines))[0 if arguments.tuning else 1 :: 2]
    for article in articles:
        metadata = Metadata(url="", title=article["title"], word_count=count_words(article["text"]))
        names = tagger.vocabulary.names([choice.id for choice in choose(tagger.packed, metadata, article["text"])], ())
        hits[article["language"]].append((article["shelf"] in names[:1], article["shelf"] in names[:3]))
    shares = {language: list(map(mean, zip(*pairs, strict=True))) for language, pairs in sorted(hits.items())}
    shares["mean"] = list(map(mean, zip(*shares.values(), strict=True)))
    for language, (first, among_three) in shares.items():
        print(f"{language:<5} first {first:.3f}  among three {among_three:.3f}  {len(hits[language]) or len(articles)}")


if __name__ == "__main__":
    main()
