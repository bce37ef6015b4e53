"""Rebuild the model that chooses blocks from labelled JSON-lines files, and print its cross-validation."""

import argparse
import tempfile
import zlib
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from pathlib import Path

from pagetext_common.errors import PageError
from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.document.sanitise import sanitise
from pagetext_retriever.extract.document.tree import to_html
from pagetext_retriever.extract.html.choose import forest
from pagetext_retriever.extract.html.choose.features import FeatureTable
from pagetext_retriever.model.document import Document
from training import pages, scores, trees
from training.examples import Examples, examples

FOLDS = 4
_TOGETHER = 50
_LEAST_AGREEMENT = 0.65


def extract(page: pages.Page, model: Path) -> str:
    """The HTML that a server with this model returns. A refused page counts as empty."""
    if model != forest.MODEL:
        forest.MODEL = model
        forest.shipped.cache_clear()
    try:
        document = Document(page.url, "text/html; charset=utf-8", page.html.encode(errors="replace"))
        return to_html(sanitise(pipeline.draft(document).html))
    except PageError:
        return ""


def agrees(model: forest.Forest, plain: Examples) -> bool:
    sizes, kept = (
        plain.rows[:, plain.names.index("size")],
        model.probabilities(FeatureTable(plain.names, plain.rows)) > 0.5,
    )
    return bool(sizes @ (kept * plain.wanted) >= _LEAST_AGREEMENT * max(sizes @ kept, sizes @ plain.wanted))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help=".jsonl or .jsonl.xz")
    parser.add_argument("--noisy", type=Path, help="one more file, whose pages count only if the others' model agrees")
    parser.add_argument("--output", type=Path, default=forest.MODEL, help="default: the model that ships")
    parser.add_argument("--folds-dir", type=Path, help="keep the model of each fold here")
    arguments = parser.parse_args()
    noisy = pages.read(arguments.noisy) if arguments.noisy else []
    labelled = [*noisy, *(page for path in arguments.files for page in pages.read(path))]
    labelled.sort(key=lambda page: (page.fold(FOLDS), zlib.crc32(page.id.encode())))
    folds = [page.fold(FOLDS) for page in labelled]
    if len(set(folds)) < 2:
        parser.error("cross-validation needs pages from more sites")
    by_fold = [
        [page for page, _ in group] for _, group in groupby(zip(labelled, folds, strict=True), lambda pair: pair[1])
    ]
    chunks = [fold[start : start + _TOGETHER] for fold in by_fold for start in range(0, len(fold), _TOGETHER)]
    with ProcessPoolExecutor() as pool, tempfile.TemporaryDirectory() as folder:
        prepared = [some for chunk in pool.map(examples, chunks) for some in chunk]
        if noisy:
            doubted = [page.source == noisy[0].source for page in labelled]
            judge = trees.fit(
                [some[0] for some, doubt in zip(prepared, doubted, strict=True) if some and not doubt], 100
            )
            prepared = [
                s if not (d and s) or agrees(judge, s[0]) else [] for s, d in zip(prepared, doubted, strict=True)
            ]
        models = {fold: Path(arguments.folds_dir or folder, f"m{fold}.npz") for fold in folds}
        for held_out, path in (*models.items(), (None, arguments.output)):
            trees.fit([e for some, fold in zip(prepared, folds, strict=True) if fold != held_out for e in some]).save(
                path
            )
        articles = list(pool.map(extract, labelled, [models[fold] for fold in folds], chunksize=8))
    for source in sorted({page.source for page in labelled}):
        rows = [
            scores.score(page, html) for page, html in zip(labelled, articles, strict=True) if page.source == source
        ]
        figures = "; ".join(f"{name} {value:.3f}" for name, value in scores.summarise(rows).items())
        print(f"{source} ({len(rows)} pages): {figures}")


if __name__ == "__main__":
    main()
