"""What stays in place when ratings are added, and what that costs in accuracy: the tables of docs/updating.md.

Run `python benchmarks/updates.py [stability] [planted] [accuracy] [kinds]`; with no names, all of them.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from common import DATASETS, machine, print_table

import qviz
from qviz.catalogue.well_rated import well_rated
from qviz.clustering.clusters import find_clusters
from qviz.dataset import Dataset
from qviz.evaluation.metrics import ranking_scores
from qviz.evaluation.splits import Split
from qviz.maps.map_layout import map_layout
from qviz.models import fit_model
from qviz.models.refitting import refit
from qviz.models.settings import Settings

SETS = ("ml-latest-small", "ml-100k", "ml-1m", "retailrocket")
KINDS = (
    Settings("quantum"),
    Settings("nonnegative"),
    Settings("semantic"),
    Settings("quantum", "rating"),
    Settings("semantic", "rating"),
    Settings("quantum", "distribution"),
    Settings("quantum", method="published"),
    Settings("puresvd"),
)
WEEKS = 30


def ages(data):
    """Each rating's place in time, from 0 to 1. Data with no times gets a random order."""
    times = np.random.default_rng(0).random(len(data)) if data.times is None else data.times
    return (np.argsort(np.argsort(times, kind="stable")) + 1) / len(data)


def only(data, keep):
    """These ratings, without the users and items that have none yet."""
    users, user_rows = np.unique(data.user_rows[keep], return_inverse=True)
    items, item_rows = np.unique(data.item_rows[keep], return_inverse=True)
    ids = data.users.index[users], data.items.index[items]
    details = {
        "times": None if data.times is None else data.times[keep],
        "names": data.names("items")[items],
        "item_tags": data.item_tags[data.item_tags["item"].isin(ids[1])],
    }
    return Dataset.build(*ids, user_rows, item_rows, data.values[keep], data.scale, **details)


def numbers(model):
    found = find_clusters(model)
    return np.array(found.numbers)[found.labels]


def movement(old, new):
    """For the earlier well rated items: whether each kept its cluster, and its move as a share of the map's width."""
    rows = well_rated(old.data)
    later = new.data.rows("items", old.data.items.index[rows])
    before, after = map_layout(old).points[rows], map_layout(new).points[later]
    return numbers(old)[rows] == numbers(new)[later], np.linalg.norm(after - before, axis=1) / np.ptp(before[:, 0])


def figures(old, new):
    kept, moves = movement(old, new)
    return [f"{kept.mean():.1%}", f"{moves.mean():.2%}", f"{np.quantile(moves, 0.95):.2%}"]


def with_no_start(old, new):
    """The mean move where a caller lays out each model's vectors by themselves."""
    ids = old.data.items.index[well_rated(old.data)]
    before, after = (qviz.project(model.item_vectors().loc[ids], method="tied").points for model in (old, new))
    return f"{np.linalg.norm(after - before, axis=1).mean() / np.ptp(before[:, 0]):.1%}"


def stability(names=SETS):
    rows = []
    for name in names:
        data = qviz.read(DATASETS / name)
        for label, share in (("28 ratings", 28.5 / len(data)), ("1%", 0.01)):
            old = qviz.fit(only(data, ages(data) <= 1 - share + 0.6 / len(data)))
            started = time.perf_counter()
            new = qviz.fit(data, previous=old)
            seconds = time.perf_counter() - started
            same_names = len(set(find_clusters(old).names) & set(find_clusters(new).names))
            names_kept = f"{same_names} of {len(find_clusters(old).names)}"
            rows.append([name, label, *figures(old, new), names_kept, with_no_start(old, new), f"{seconds:.1f} s"])
    header = ["Data", "Added", "Keep their cluster", "Mean move", "95th percentile", "Names kept", "No start", "Fit"]
    print_table(rows, header)


def with_new_audience(model, count=10):
    """Data in which some items get all the likes of a far better known item of another cluster; and their rows."""
    data, rng, labels = model.data, np.random.default_rng(0), numbers(model)
    rows = well_rated(data)
    movers = rng.choice(rows[len(rows) // 2 :], count, replace=False)
    frames = []
    for mover in movers:
        others = rows[labels[rows] != labels[mover]][: len(rows) // 20]
        fans = data.ratings[data.item_rows == rng.choice(others)]
        frames.append(fans.assign(item=data.items.index[mover]))
    return qviz.add_ratings(replace(data, times=None, read_with=""), pd.concat(frames)), movers


def planted(names=SETS):
    rows = []
    for name in names:
        old = qviz.fit(qviz.read(DATASETS / name))
        data, movers = with_new_audience(old)
        new = qviz.fit(data, previous=old)
        (kept, moves), is_mover = movement(old, new), np.isin(well_rated(old.data), movers)
        table = qviz.what_changed(new).table
        listed = table["id"][table["change"] == "moved"].isin(old.data.items.index[movers])
        rows.append(
            [
                name,
                f"{(~kept[is_mover]).sum()} of {len(movers)}",
                f"{np.median(moves[is_mover]):.0%}",
                f"{listed.sum()}, and {(~listed).sum()} others",
                f"{kept[~is_mover].mean():.1%}",
                f"{moves[~is_mover].mean():.2%}",
            ]
        )
    print_table(rows, ["Data", "Change cluster", "Median move", "Listed as moved", "Others keep", "Others' mean move"])


def score(model, test):
    if model.settings.goal == "ranking":
        return ranking_scores(model, test, 10).ndcg.value
    return np.sqrt(np.mean((model.predict_rows(test.user_rows, test.item_rows) - test.values) ** 2))


def chained(data, settings, shares):
    """The held-out score of a chain of fits to these growing shares."""
    train, test = next(Split().parts(data))
    age = ages(train)
    model = fit_model(train.subset(age <= shares[0]), settings)
    for share in shares[1:]:
        model = refit(train.subset(age <= share), settings, model)
    return score(model, test)


def accuracies(data, settings):
    train, test = next(Split().parts(data))
    fresh = sorted(score(fit_model(train, replace(settings, seed=seed)), test) for seed in range(3))
    chains = ([0.99, 1], np.linspace(0.91, 1, 10), np.linspace(0.7, 1, WEEKS + 1))
    return [f"{fresh[0]:.4f}–{fresh[-1]:.4f}", *(f"{chained(data, settings, shares):.4f}" for shares in chains)]


ACCURACIES = ["Fresh, three seeds", "One step of 1%", "9 steps", f"{WEEKS} steps"]


def accuracy(names=(*SETS, "lastfm-2k")):
    print_table([[name, *accuracies(qviz.read(DATASETS / name), Settings())] for name in names], ["Data", *ACCURACIES])


def kinds(name="ml-latest-small", tried=KINDS):
    data, rows = qviz.read(DATASETS / name), []
    for settings in tried:
        old = fit_model(only(data, ages(data) <= 0.99), settings)
        rows.append([settings.label, *figures(old, qviz.fit(data, previous=old)), *accuracies(data, settings)])
    print_table(rows, ["Model", "Keep their cluster", "Mean move", "95th percentile", *ACCURACIES])


if __name__ == "__main__":
    print(machine())
    for table in (stability, planted, accuracy, kinds):
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table()
