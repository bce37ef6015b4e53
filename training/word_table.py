"""Builds the table of word vectors from which tags are derived. Run it with `make word-table`."""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
import wordfreq
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from pagetext_retriever.tags.words import FILE, key_of, unit

SEED, PARTS, WIDTH = 1, 32, 4
MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Thousands of each language's commonest words.
LANGUAGES = {
    "en": 55,
    "de": 40,
    "fr": 28,
    "es": 24,
    "ru": 22,
    "it": 16,
    "pt": 16,
    "zh": 16,
    "ja": 14,
    "nl": 12,
    "pl": 12,
}
LANGUAGES |= {"ar": 10, "tr": 10, "ko": 8, "uk": 8}
LANGUAGES |= dict.fromkeys("bg ca cs da el fa fi he hi hu id nb ro sv vi".split(), 6)
THAI = re.compile("▁?([\u0e01-\u0e4e]{3,})")


def word_list(tokenizer) -> dict[str, float]:
    """Each word's Zipf frequency, in the language where it is commonest."""
    found: dict[str, float] = {}
    for language, thousands in LANGUAGES.items():
        frequencies = wordfreq.get_frequency_dict(language)
        for word in wordfreq.top_n_list(language, thousands * 1000):
            if not re.search(r"[\d'’.:_,]", word) and word[0].isalpha():
                found[word] = max(found.get(word, 0), wordfreq.freq_to_zipf(frequencies[word]))
    # wordfreq has no Thai, and the model's own pieces of it are mostly words.
    for piece, score in json.loads(tokenizer.backend_tokenizer.to_str())["model"]["vocab"]:
        if thai := THAI.fullmatch(piece):
            found.setdefault(thai[1], 10.5 + score / np.log(10))
    return found


def embed(words: list[str], tokenizer, model) -> np.ndarray:
    """Each word passes through the model alone, in the letter case that the model knows best."""
    spellings = [tokenizer([case(word) for word in words])["input_ids"] for case in (str, str.capitalize, str.upper)]
    tokens = [min(choices, key=len) for choices in zip(*spellings, strict=True)]
    by_length, vectors = defaultdict(list), np.empty((len(words), model.config.hidden_size), np.float16)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)
    batches = [rows[start : start + 256] for rows in by_length.values() for start in range(0, len(rows), 256)]
    with torch.inference_mode():
        for rows in tqdm(batches, "words", unit="batch"):
            vectors[rows] = model(torch.tensor([tokens[row] for row in rows])).last_hidden_state.mean(1).numpy()
    return vectors


def reduced(vectors: np.ndarray) -> np.ndarray:
    """Centred, along their main axes. The axes are dealt out in turn, so that every part has large and small ones."""
    vectors = unit(vectors.astype(np.float32))
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, : PARTS * WIDTH]
    return unit(vectors @ axes).reshape(-1, WIDTH, PARTS).transpose(2, 0, 1)


def quantised(parts: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each part, 256 samples by k-means, and each word's nearest."""

    def nearest(points, samples):
        return (points @ samples.T - (samples**2).sum(axis=1) / 2).argmax(axis=1)

    codes, all_samples = [], []
    for part in tqdm(parts, "parts", unit="part"):
        points = random.choice(part, 40_000, replace=False)
        samples = points[:256].copy()
        for _ in range(15):
            sums, owners = np.zeros_like(samples), nearest(points, samples)
            np.add.at(sums, owners, points)
            counts = np.bincount(owners, minlength=256)
            samples[counts > 0] = sums[counts > 0] / counts[counts > 0, None]
        codes.append(nearest(part, samples).astype(np.uint8))
        all_samples.append(samples)
    return np.stack(codes, axis=1), np.stack(all_samples)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.word_table", description=__doc__)
    parser.add_argument("--model", default=MODEL, help="a name on the Hugging Face hub, or a folder")
    parser.add_argument("--vectors", type=Path, help="a .npy file that keeps the model's vectors between runs")
    parser.add_argument("--output", type=Path, default=FILE, help="default: the table that ships")
    arguments = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    frequencies = word_list(tokenizer)
    words = sorted(frequencies)
    if arguments.vectors and arguments.vectors.exists():
        vectors = np.load(arguments.vectors)
    else:
        vectors = embed(words, tokenizer, AutoModel.from_pretrained(arguments.model).eval())
        if arguments.vectors:
            np.save(arguments.vectors, vectors)
    codes, samples = quantised(reduced(vectors), np.random.default_rng(SEED))
    # Of the few words that share a key, the commonest stays.
    rows = {key_of(words[row]): row for row in np.argsort([frequencies[word] for word in words], kind="stable")}
    keys = np.array(sorted(rows), np.uint32)
    order = [rows[key] for key in keys.tolist()]
    zipf = np.array([round(10 * frequencies[words[row]]) for row in order], np.uint8)
    np.savez(arguments.output, keys=keys, codes=codes[order], samples=samples, tenths_of_zipf=zipf)
    print(f"{len(keys):,} words are in {arguments.output}")


if __name__ == "__main__":
    main()
