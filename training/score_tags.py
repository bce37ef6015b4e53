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
    arguments, tagger, results = parser.parse_args(), Tagger(Vocabulary()), defaultdict(list)
    with lzma.open(arguments.file) as lines:
        articles = list(map(json.loads, lines))[0 if arguments.tuning else 1 :: 2]
    sections = {article["shelf"] for article in articles}
    for article in articles:
        metadata = Metadata(url="", title=article["title"], word_count=count_words(article["text"]))
        names = tagger.vocabulary.names([choice.id for choice in choose(tagger.packed, metadata, article["text"])], ())
        results[article["language"]].append((article["shelf"], names))
    rows = {language: figures(pairs, sections) for language, pairs in sorted(results.items())}
    rows["mean"] = tuple(map(mean, zip(*rows.values(), strict=True)))
    rows["all"] = figures([pair for pairs in results.values() for pair in pairs], sections)
    for name, (precision, first, among_three, tags) in rows.items():
        print(f"{name:<5} precision {precision:.3f}  first {first:.3f}  among three {among_three:.3f}  {tags:.1f} tags")


def figures(pairs: list[tuple[str, list[str]]], sections: set[str]) -> tuple[float, ...]:
    """Each pair is a publisher's section and the tags given. Precision is over the tags that are one of `sections`."""
    return (
        mean(name == section for section, names in pairs for name in names if name in sections),
        mean(section in names[:1] for section, names in pairs),
        mean(section in names[:3] for section, names in pairs),
        mean(len(names) for _, names in pairs),
    )


if __name__ == "__main__":
    main()
