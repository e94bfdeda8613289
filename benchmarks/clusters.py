"""Clusters and segments: `python benchmarks/clusters.py [segments] [names] [verdicts] [edits] [speed]`."""

import sys
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from common import DATASETS, machine, print_table, simulated, timed

import qviz
from qviz.clustering.clusters import find_clusters
from qviz.clustering.halves import rewired
from qviz.clustering.name_traits import traits
from qviz.clustering.quality import agreement
from qviz.clustering.validity import REAL, WEAK, validity

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.clustering.mixtures import RECIPES, planted

REAL_DATA = ("ml-1m", "goodbooks", "lastfm-2k", "ml-latest-small", "ml-100k", "retailrocket")
SIDES = ("items", "users")


@cache
def fitted(name):
    return qviz.fit(qviz.read(DATASETS / name))


def segments():
    """Planted mixtures, with no count given. A case is possible if knowing the recipe gives an index of 0.95."""
    rows, seeds = [], iter(range(1000, 2000))
    for recipe, uneven in product(RECIPES, (False, True)):
        scores = []
        for count, stars in product((2, 3, 4, 6, 8, 11, 15), (False, True)):
            data, truth, best = planted(count, recipe, kinds=8, uneven=uneven, stars=stars, seed=next(seeds))
            if agreement(best, truth) >= 0.95:
                scores.append(agreement(qviz.clusters(qviz.fit(data), "users").labels, truth))
        reached = f"{sum(score >= 0.9 for score in scores)} of {len(scores)}"
        rows.append((recipe, "uneven" if uneven else "even", reached, f"{np.median(scores):.2f}", f"{min(scores):.2f}"))
    print_table(rows, ["Mixtures", "Sizes and activity", "Reach 0.9", "Median", "Lowest"])


def names():
    """The least share of a cluster that a tag or period in its name holds for, at either level."""
    rows = []
    for name in REAL_DATA:
        model = fitted(name)
        found, known, counts = find_clusters(model), traits(model.data), model.data.item_counts
        by_ratings, by_items = [], []
        for level in (found, found.fine):
            for position, made_of in enumerate(level.made_of):
                for trait in filter(None, (*made_of.traits, made_of.period)):
                    has = np.isin(np.arange(len(counts)), known.rows(known.labels.get_loc(trait)))
                    by_ratings.append(np.average(has, weights=counts * (level.labels == position)))
                    by_items.append(has[level.members(position)].mean())
        sizes = len(found.names), len(found.fine.names), len(find_clusters(model, "users").names)
        least = (f"{min(shares):.1%}" if shares else "" for shares in (by_ratings, by_items))
        rows.append((name, *sizes, sum(bool(each.traits) for each in found.made_of), *least))
    print_table(rows, ["Data", "Clusters", "Parts", "Segments", "Named by a tag", "By ratings", "By well rated items"])


def shuffled(found, seed):
    """Random clusters, made as a user would make them."""
    ids, rng = found.labels.index, np.random.default_rng(seed)
    count = 2 + seed % 9
    lots = rng.integers(count, size=len(ids))
    for lot in range(count):
        found = found.make(ids[lots == lot])
    return found


def verdicts():
    """The verdict on the real clusters, and how often false ones pass, together or singly."""
    rows = []
    for name, side in product(REAL_DATA, SIDES):
        model = fitted(name)
        test = validity(model, side)
        random = [shuffled(qviz.clusters(model, side), seed).verdicts() for seed in range(5)]
        noise = [qviz.clusters(each, side, count).verdicts() for each in noisy(name) for count in (None, 2, 30)]
        passed = [
            f"{sum(whole == REAL for whole, _ in runs)} / {sum(whole == WEAK for whole, _ in runs)} of {len(runs)}, "
            f"{sum(list(each.values()).count(REAL) for _, each in runs)} singly"
            for runs in (random, noise)
        ]
        found = f"{test.verdict}, {test.whole.share:.0%} against {test.whole.chance:.0%}"
        firm = f"{test.verdicts.count(REAL)} of {len(test.each)}"
        rows.append((name, side, found, firm, validity(model, side, scrambled=True).verdict, *passed))
    header = ["Data", "Side", "Verdict", "Hold up", "Scrambled", "Random: real / weak", "Rewired: real / weak"]
    print_table(rows, header)


@cache
def noisy(name):
    return [qviz.fit(rewired(fitted(name).data, seed=seed)) for seed in (10, 11, 12)]


def edits():
    """Every cluster is renamed. How many names find their cluster again?"""
    rows = []
    for name, side in product(REAL_DATA, SIDES):
        found = qviz.clusters(fitted(name), side)
        for number in found.names:
            found = found.rename(number, f"Mine {number}")
        data = found.model.data
        fewer = data.subset(np.random.default_rng(0).random(len(data)) < 0.9)
        others = qviz.fit(data, seed=1), qviz.fit(fewer), qviz.fit(fewer, previous=found.model)
        kept = (sum(each.startswith("Mine") for each in qviz.clusters(other, side).names.values()) for other in others)
        rows.append((name, side, len(found.names), *kept))
    print_table(rows, ["Data", "Side", "Renamed", "Another seed", "A tenth less, afresh", "A tenth less, carried on"])


def speed():
    """Finding and naming both levels, on simulated ratings."""
    rows = []
    for sizes in ((70_000, 10_000, 10_000_000), (1_000_000, 50_000, 10_000_000)):
        model = qviz.fit(simulated(*sizes))
        model.vectors("items"), model.vectors("users")
        seconds = [timed(lambda side=side, model=model: qviz.clusters(model, side).table, 1)[1] for side in SIDES]
        found = qviz.clusters(model, "users")
        some = found.labels.sample(100_000 if sizes[0] > 100_000 else 10_000, random_state=0).index
        made, edit = timed(lambda found=found, some=some: found.make(some), 1)
        size = f"{len(some):,} ids in {len(made.model.data.edits.made[-1].subject) / 1000:.0f} kB"
        rows.append((model.data.describe(), *(f"{each:.1f} s" for each in (*seconds, edit)), size))
    print_table(rows, ["Data", "Clusters", "Segments", "An edit", "Its size"])


if __name__ == "__main__":
    print(machine())
    for part in sys.argv[1:] or ("segments", "names", "verdicts", "edits", "speed"):
        {"segments": segments, "names": names, "verdicts": verdicts, "edits": edits, "speed": speed}[part]()
