"""Rebuild the model that chooses blocks from labelled JSON-lines files, and print its cross-validation."""

import argparse
import os
import tempfile
import zlib
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

from pagetext_common.errors import PageError
from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.document.sanitise import sanitise
from pagetext_retriever.extract.document.tree import to_html
from pagetext_retriever.extract.html.choose import model
from pagetext_retriever.extract.html.choose.forest import Trees
from pagetext_retriever.model.document import Document
from training import pages, scores, trees
from training.examples import Examples, examples

FOLDS = 4
_TOGETHER = 50
_LEAST_AGREEMENT = 0.65


def extract(page: pages.Page, file: Path) -> str:
    """The HTML that a server with this model returns. A refused page counts as empty."""
    if file != model.FILE:
        model.FILE = file
        model.shipped.cache_clear()
    try:
        document = Document(page.url, "text/html; charset=utf-8", page.html.encode(errors="replace"))
        return to_html(sanitise(pipeline.draft(document).html))
    except PageError:
        return ""


def agrees(judge: Trees, plain: Examples) -> bool:
    sizes, kept = plain.outline.size * (plain.weights > 0), judge.scores(plain.table) > 0
    return bool(sizes @ (kept * plain.wanted) >= _LEAST_AGREEMENT * max(sizes @ kept, sizes @ plain.wanted))


def fit(learnt: list[tuple[int, Examples]], files: dict[int | None, Path]) -> None:
    """Takes each example with its fold. Writes a model without each fold, and under None one with all."""

    def without(held_out: int | None) -> list[int]:
        return [number for number, (fold, _) in enumerate(learnt) if fold != held_out]

    def finish(held_out: int | None) -> None:
        numbers = without(held_out)
        boxes = trees.fit_boxes([learnt[n][1] for n in numbers], [unseen[n] for n in numbers])
        model.Model(firsts[held_out], boxes).save(files[held_out])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        fitted = pool.map(lambda held_out: trees.fit_blocks([learnt[n][1] for n in without(held_out)]), files)
        firsts = dict(zip(files, fitted, strict=True))
        scorers = {fold: Trees(forest) for fold, forest in firsts.items()}
        unseen = [scorers[fold].scores(each.table) for fold, each in learnt]
        list(pool.map(finish, files))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help=".jsonl or .jsonl.xz")
    parser.add_argument("--noisy", type=Path, help="one more file, whose pages count only if the others' model agrees")
    parser.add_argument("--output", type=Path, default=model.FILE, help="default: the model that ships")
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
            trusted = [some[0] for some, doubt in zip(prepared, doubted, strict=True) if some and not doubt]
            judge = Trees(trees.fit_blocks(trusted))
            prepared = [
                s if not (d and s) or agrees(judge, s[0]) else [] for s, d in zip(prepared, doubted, strict=True)
            ]
        models = {fold: Path(arguments.folds_dir or folder, f"m{fold}.npz") for fold in folds}
        learnt = [(fold, each) for some, fold in zip(prepared, folds, strict=True) for each in some]
        fit(learnt, {**models, None: arguments.output})
        articles = list(pool.map(extract, labelled, [models[fold] for fold in folds], chunksize=8))
    for source in sorted({page.source for page in labelled}):
        rows = [
            scores.score(page, html) for page, html in zip(labelled, articles, strict=True) if page.source == source
        ]
        figures = "; ".join(f"{name} {value:.3f}" for name, value in scores.summarise(rows).items())
        print(f"{source} ({len(rows)} pages): {figures}")


if __name__ == "__main__":
    main()
