"""Print what the reduction of the embeddings costs: python -m tests.benchmarks.reduction FULL.npy

FULL.npy comes from `python -m book._tools.rebuild_sentences --full`.
"""

import argparse
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from helpers.datasets.sentences import _balance, load_sentences
from tests.benchmarks.report import table

N_SPLITS = 10


def balanced_rows(vectors: np.ndarray) -> np.ndarray:
    """Centre and scale the vectors as the shipped ones are, and keep the balanced corpus's rows."""
    with (files("helpers.datasets") / "sentences.npz").open("rb") as file:
        stored = dict(np.load(file))
    rating = stored["rating"]
    if len(vectors) != len(rating):
        raise SystemExit(f"The file has {len(vectors)} rows, and the corpus has {len(rating)}.")
    centred = vectors - vectors.mean(axis=0, dtype=float)
    scaled = centred / np.sqrt(np.mean(np.sum(centred**2, axis=1)))
    return scaled[_balance(np.abs(rating) >= 0.5, rating > 0, stored["domain"])]


def errors(full: np.ndarray) -> pd.DataFrame:
    """Return the error, in per cent, of each split, space, source and target."""
    corpus = load_sentences(balanced=True, features="embeddings")
    y, rng = corpus.target, np.random.default_rng(0)
    records = []
    for split in range(N_SPLITS):
        train, test = {}, {}
        for name in np.unique(corpus.sample_domain):
            classes = [np.flatnonzero((corpus.sample_domain == name) & (y == c)) for c in (0, 1)]
            drawn = np.column_stack([rng.choice(rows, 1000, replace=False) for rows in classes])
            train[name], test[name] = np.split(drawn.ravel(), 2)
        for space, X in {"full": full, "reduced": corpus.data}.items():
            for source, fit in train.items():
                model = LogisticRegression(C=10, solver="newton-cholesky").fit(X[fit], y[fit])
                for target, rows in test.items():
                    kind = "within a domain" if source == target else "across domains"
                    records.append([kind, split, space, 100 - 100 * model.score(X[rows], y[rows])])
    return pd.DataFrame(records, columns=["kind", "split", "space", "error"])


def summary(found: pd.DataFrame) -> str:
    """Return the data page's table."""
    rows = []
    for kind, part in found.groupby("kind", sort=False):
        by_split = part.pivot_table("error", "split", "space")
        gap = by_split["reduced"] - by_split["full"]
        spread = f"{gap.mean():z.1f} ({gap.min():z.1f} to {gap.max():z.1f})".replace("-", "−")
        rows.append([kind, *(f"{mean:.1f}" for mean in by_split.mean()), spread])
    return table(["error in %", "384 numbers", "64 numbers", "difference"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("full", type=Path, metavar="FULL.npy")
    print(summary(errors(balanced_rows(np.load(parser.parse_args().full)))))
