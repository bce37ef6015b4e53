"""Rebuild the model that chooses blocks from labelled JSON-lines files, and print its cross-validation."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pagetext_common.errors import PageError
from pagetext_retriever.document import Document
from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.finish.sanitise import sanitise
from pagetext_retriever.extract.html.blocks import cut
from pagetext_retriever.extract.html.choose import forest
from pagetext_retriever.extract.html.choose.features import Floats, features
from pagetext_retriever.extract.html.metadata import LinkedData, describe
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.html.repair import repair
from training import labels, pages, scores, trees

FOLDS = 4

Examples = tuple[Floats, NDArray[np.float64], NDArray[np.float64]]


def examples(page: pages.Page) -> Examples | None:
    root = parse(page.html)
    title = describe(root, page.url, page.url, LinkedData.of(root)).title or ""
    repair(root)
    layout = cut(root)
    return (features(layout, title), *labels.label(layout, page.labels)) if layout.texts else None


def fit(some: list[Examples], path: Path) -> None:
    trees.fit(*(np.concatenate(column) for column in zip(*some, strict=True))).save(path)


def extract(page: pages.Page, model: Path) -> str:
    """The HTML that a server with this model returns. A refused page counts as empty."""
    if model != forest.MODEL:
        forest.MODEL = model
        forest.shipped.cache_clear()
    try:
        return sanitise(pipeline.draft(Document(page.url, "text/html; charset=utf-8", page.html.encode())).html)
    except PageError:
        return ""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help=".jsonl or .jsonl.xz")
    parser.add_argument("--output", type=Path, default=forest.MODEL, help="default: the model that ships")
    arguments = parser.parse_args()
    labelled = sorted((page for path in arguments.files for page in pages.read(path)), key=lambda p: p.fold(FOLDS))
    folds = [page.fold(FOLDS) for page in labelled]
    if len(set(folds)) < 2:
        parser.error("cross-validation needs pages from more sites")
    with ProcessPoolExecutor() as pool, tempfile.TemporaryDirectory() as folder:
        prepared = list(pool.map(examples, labelled, chunksize=8))
        models = {fold: Path(folder, f"{fold}.npz") for fold in folds}
        for held_out, path in (*models.items(), (None, arguments.output)):
            fit([some for some, fold in zip(prepared, folds, strict=True) if some and fold != held_out], path)
        articles = list(pool.map(extract, labelled, [models[fold] for fold in folds], chunksize=8))
    for source in sorted({page.source for page in labelled}):
        rows = [
            scores.score(page, html) for page, html in zip(labelled, articles, strict=True) if page.source == source
        ]
        figures = "; ".join(f"{name} {value:.3f}" for name, value in scores.summarise(rows).items())
        print(f"{source} ({len(rows)} pages): {figures}")


if __name__ == "__main__":
    main()
