"""Profiles of sets: `speed` times them, `chance` counts false findings, and `power` finds planted ones.

python benchmarks/sets.py speed chance power
"""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from common import DATASETS, machine, print_table, simulated

import qviz
from qviz.clustering.clusters import find_clusters
from qviz.sets.scope import scope_of
from qviz.sets.set_calls import compare_sets, profile
from qviz.sets.trends import trends_of

SEEDS = 200
PROFILED = 100_000
WITH_ATTRIBUTES = ("food-world-cup", "ml-100k", "ml-1m")
WITHOUT = ("lastfm-2k", "goodbooks", "retailrocket")


def with_attributes(data, rng):
    """The data with three simulated columns about its people."""
    sizes = {"Gender": 2, "Plan": 5, "Region": 20}
    cells = {name: pd.Series(rng.integers(0, size, data.n_users)).map("v{}".format) for name, size in sizes.items()}
    return replace(data, users=pd.DataFrame(cells, dtype="str").set_axis(data.users.index))


def speed():
    """A first profile on data just opened, and then one of another set. Ids go in, and the finding comes out."""
    rng, rows = np.random.default_rng(0), []
    small = with_attributes(simulated(2000, 500, 20_000), rng)
    profile(small, small.users.index[:500])  # imports
    for sizes in ((200_000, 20_000, 2_000_000), (1_100_000, 50_000, 10_000_000)):
        data = with_attributes(simulated(*sizes), rng)
        row = [data.describe()]
        for side, count in (("users", PROFILED), ("users", PROFILED), ("items", 2000)):
            ids = data.ids(side)[rng.choice(len(data.ids(side)), count, replace=False)]
            wall, processor = time.perf_counter(), time.process_time()
            found = profile(data, ids, side)
            assert found.finding and found.facts and len(found.favourites)
            row.append(f"{time.perf_counter() - wall:.2f} s ({time.process_time() - processor:.2f} s)")
        rows.append(row)
    print(f"\n{machine()}; processor time in brackets")
    print_table(rows, ["Simulated data", "100,000 people, first", "Another 100,000", "2,000 items"])


def random_ids(data, side, rng, fewest):
    """From `fewest` to half of a side, with every order of magnitude as likely."""
    ids = data.ids(side)
    return rng.choice(ids, int(np.exp(rng.uniform(np.log(fewest), np.log(len(ids) / 2)))), replace=False)


def shuffled(data, rng):
    """The data with each person's attributes given to another."""
    order = rng.permutation(data.n_users)
    owners = pd.Series(data.users.index, data.users.index[order])
    tags = data.user_tags.assign(user=owners[data.user_tags["user"]].to_numpy())
    return replace(data, users=data.users.iloc[order].set_axis(data.users.index), user_tags=tags)


def chance():
    """How many of the runs in which there is nothing to find have any finding."""
    rows = []
    for name in (*WITH_ATTRIBUTES, *WITHOUT):
        model = qviz.fit(qviz.read(DATASETS / name))
        data, segments, rng = model.data, find_clusters(model, "users").labels, np.random.default_rng(0)
        false = {}
        for _ in range(SEEDS):
            people, others = (random_ids(data, "users", rng, 3) for _ in range(2))
            shared = np.concatenate([others, people[: len(people) // 2]])
            found = {"people": profile(model, people).findings, "overlap": compare_sets(model, people, shared).findings}
            if data.n_items >= 100:
                found["items"] = profile(model, random_ids(data, "items", rng, 30), "items").findings
            if name in WITH_ATTRIBUTES:
                segment = data.users.index[segments == rng.choice(np.unique(segments))]
                found["shuffled"] = profile(shuffled(data, rng), segment).findings.query("kind == 'attribute'")
            for test, findings in found.items():
                false[test] = false.get(test, 0) + (len(findings) > 0)
        rows.append([name, *(false.get(test, "–") for test in ("people", "overlap", "items", "shuffled"))])
    print(f"\nRuns with any finding, of {SEEDS}")
    print_table(rows, ["Data", "Random people", "Two, overlapping", "Random items", "Shuffled attributes"])
    print_table([false_trends(name) for name in ("ml-100k", "ml-latest-small")], ["Data", "Clusters", "Segments"])


def false_trends(name):
    """Each person's ratings move to the first day of a random other person, so bursts stay and trends go."""
    model, rng = qviz.fit(qviz.read(DATASETS / name)), np.random.default_rng(0)
    data, found = model.data, (find_clusters(model, "items"), find_clusters(model, "users"))
    first_days = np.minimum.reduceat(data.times, data.user_starts[:-1])
    false = np.zeros(2, int)
    for _ in range(SEEDS):
        scope = scope_of(replace(data, times=rng.permutation(first_days)[data.user_rows]), clusterings=found)
        false += [trends_of(scope, side).changes["trend"].any() for side in ("items", "users")]
    return [name, *false]


def power():
    """How often a set of ML-1M's people that was drawn with more women than the usual 28% is found to have them."""
    data, rng, rows = qviz.read(DATASETS / "ml-1m"), np.random.default_rng(0), []
    women = data.users.index.isin(data.user_tags.query("tag == 'Gender: female'")["user"])
    for size in (30, 100, 300, 1000):
        row = [size]
        for share in (0.35, 0.4, 0.5, 0.7):
            hits = 0
            for _ in range(SEEDS // 4):
                count = rng.binomial(size, share)
                parts = ((women, count), (~women, size - count))
                ids = np.concatenate([rng.choice(data.users.index[mask], n, replace=False) for mask, n in parts])
                hits += "Gender: female" in profile(data, ids).findings["trait"].tolist()
            row.append(f"{hits / (SEEDS // 4):.0%}")
        rows.append(row)
    print_table(rows, ["People", "35% women", "40%", "50%", "70%"])


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed"]:
        {"speed": speed, "chance": chance, "power": power}[part]()
