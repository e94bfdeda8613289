"""What the benchmarks share: where the data is, the protocols' splits, and timing."""

import os
import platform
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import qviz
from qviz.dataset import Dataset, Scale

DATASETS = Path(os.environ.get("QVIZ_DATASETS", Path(__file__).resolve().parents[2] / "shared" / "datasets"))


def machine():
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def timed(call, repeats=3):
    """The result and the best of several times, which leaves out compiling and importing."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return result, min(times)


def on_best_threads(fit, repeats=3):
    """`timed` for a peer that takes a number of threads: one, or one for each core."""
    with threadpool_limits(1, "blas"):
        runs = [timed(lambda threads=threads: fit(threads), repeats) for threads in sorted({1, os.cpu_count()})]
    return min(runs, key=lambda run: run[1])


def print_table(rows, header):
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def _split(data, held_pairs):
    keys = data.user_rows.astype(np.int64) * data.n_items + data.item_rows
    held = np.isin(
        keys, data.rows("users", held_pairs.iloc[:, 0]) * data.n_items + data.rows("items", held_pairs.iloc[:, 1])
    )
    return data.subset(~held), data.subset(held)


def ml_100k_folds():
    data = qviz.read(DATASETS / "ml-100k")
    return [_split(data, pd.read_csv(DATASETS / f"ml-100k/u{n}.test", sep="\t", header=None)) for n in range(1, 6)]


def ml_1m_split():
    pairs = pd.read_csv(DATASETS / "ml-1m/ratings.dat", sep=":", header=None, usecols=[0, 2])
    return _split(qviz.read(DATASETS / "ml-1m"), pairs[np.random.default_rng(0).random(len(pairs)) >= 0.9])


def gowalla_split():
    train, test = (pd.read_csv(DATASETS / f"gowalla/{part}.csv.gz") for part in ("train", "test"))
    return _split(qviz.read(pd.concat([train, test])), test)


def pairs_split(name):
    """The distinct pairs, with their values and the tags ignored. A random fifth is held out."""
    data = ratings_only(qviz.read(DATASETS / name, unrated_items=False))
    data = replace(data, values=np.ones(len(data)), scale=Scale("counts", 1, 1))
    train = np.random.default_rng(0).random(len(data)) < 0.8
    return data.subset(train), data.subset(~train)


def ratings_only(data):
    """The data without tags and attributes, as the peers see it."""
    return replace(data, item_tags=data.item_tags[:0], user_tags=data.user_tags[:0])


def very_sparse():
    """ML-1M thinned so that half of the users keep one rating, and the others 2 to 20."""
    data, rng = ratings_only(qviz.read(DATASETS / "ml-1m", unrated_items=False)), np.random.default_rng(0)
    quota = np.where(np.arange(data.n_users) % 2, 1, rng.integers(2, 21, data.n_users))
    place = pd.Series(rng.random(len(data))).groupby(data.user_rows).rank().to_numpy()
    return data.subset(place <= quota[data.user_rows])


def simulated(n_users, n_items, n_ratings, seed=0):
    """Simulated stars with 24 nested tastes and long tails on both sides; 24 tags name the tastes."""
    rng, kinds = np.random.default_rng(seed), min(24, n_items // 4)
    activity = rng.lognormal(0, 1, n_users)
    keys = np.zeros(0, np.int64)
    favourite, quality = rng.integers(0, kinds, (n_users, 2)), rng.normal(0, 0.4, n_items)
    fame = 1 / (np.arange(n_items // kinds) + 3)
    while len(keys) < n_ratings:
        users = rng.choice(n_users, n_ratings // 2, p=activity / activity.sum())
        own = favourite[users, rng.integers(0, 2, len(users))]
        draw = rng.random(len(users))
        kind = np.where(draw < 0.5, own, np.where(draw < 0.7, own ^ 1, rng.integers(0, kinds, len(users)))) % kinds
        items = rng.choice(len(fame), len(users), p=fame / fame.sum()) * kinds + kind
        keys = pd.unique(np.concatenate([keys, users * n_items + items]))
    users, items = np.divmod(keys[:n_ratings], n_items)
    liking = (favourite[users] == (items % kinds)[:, None]).any(axis=1)
    stars = np.rint(3.1 + liking + quality[items] + rng.normal(0, 0.8, len(users))).clip(1, 5)
    (users, user_ids), (items, item_ids) = pd.factorize(users), pd.factorize(items)
    tags = pd.DataFrame({"item": item_ids.astype(str), "tag": [f"Taste {n % kinds}" for n in item_ids]})
    scale = Scale("ratings", 1, 5, 1)
    return Dataset.build(
        user_ids.astype(str), item_ids.astype(str), users, items, stars, scale, item_tags=tags, simulated=True
    )
