"""How many planted errors the tag audit finds, beside a vote of 20 neighbours: python benchmarks/tag_audit.py [SET]...

Rows of the data's own tag table are removed or changed before the fit. A finding counts only if it has the very item
id and tag name of such a row.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from common import DATASETS, machine, print_table
from scipy import sparse

import qviz
from qviz.numerics.distances import neighbours

SETS = ("ml-1m", "goodbooks", "goodbooks without votes", "lastfm-2k", "ml-latest-small")
SEEDS = (0, 1, 2)
VOTERS = 20
COMMONEST = 1000  # tags that the vote considers, as the audit does


def pairs_of(table):
    return set(zip(table["item"].tolist(), table["tag"].tolist(), strict=True))


def hidden(table, rng):
    return table[rng.random(len(table)) >= 0.1]


def swapped(table, rng, pool):
    """2% of the rows get a tag from the pool, and keep their votes."""
    chosen, changed = rng.random(len(table)) < 0.02, table.copy()
    changed.loc[chosen, "tag"] = pool.iloc[rng.integers(len(pool), size=chosen.sum())].to_numpy()
    return changed.drop_duplicates(["item", "tag"])


# The kind of finding, how many are checked, and how the table is spoilt.
TRIALS = {
    "10% hidden": ("missing", 100, hidden),
    "2% swapped, by use": ("doubtful", 50, lambda table, rng: swapped(table, rng, table["tag"])),
    "2% swapped, evenly": ("doubtful", 50, lambda table, rng: swapped(table, rng, table["tag"].drop_duplicates())),
}


def vote(model, names, carried, kind, n):
    """The absent pairs that most of an item's nearest neighbours have, or the present ones that fewest have."""
    data = model.data
    common = np.argsort(-np.diff(carried.indptr), kind="stable")[:COMMONEST]
    names, has = names[common], carried[common].T.toarray()
    near = neighbours(model.vectors("items"), np.arange(data.n_items), VOTERS)
    voters = sparse.csr_array((np.ones(near.size), near.ravel(), np.arange(len(near) + 1) * VOTERS), (len(near),) * 2)
    votes = voters @ has + np.random.default_rng(0).random(has.shape)  # ties fall at random
    scores = np.where(has == 0, votes, -np.inf) if kind == "missing" else np.where(has > 0, -votes, -np.inf)
    items, tags = np.divmod(np.argpartition(-scores.ravel(), n)[:n], len(names))
    return pd.DataFrame({"item": data.items.index[items], "tag": names[tags]})


def trial(data, kind, n, spoil, seed):
    """The planted errors in the top n of the audit and of the two votes, and the audit's seconds."""
    spoilt = replace(data, item_tags=spoil(data.item_tags, np.random.default_rng(seed)))
    before, after = pairs_of(data.item_tags), pairs_of(spoilt.item_tags)
    planted = before - after if kind == "missing" else after - before
    model = qviz.fit(spoilt)
    started = time.perf_counter()
    found = qviz.audit_tags(model, spoilt)
    seconds = time.perf_counter() - started
    in_use = qviz.tags_in_use(spoilt)
    lists = (
        found[found["kind"] == kind].head(n),
        vote(model, in_use.names, in_use.carried, kind, n),
        vote(model, *spoilt.tag_matrix("items"), kind, n),
    )
    return [*(len(pairs_of(each) & planted) for each in lists), seconds]


def on_shuffled(data):
    """The findings when whole sets of tags move to other items, and when single tags do."""
    rng, table, model = np.random.default_rng(0), data.item_tags, qviz.fit(data)
    moved = dict(zip(data.items.index, rng.permutation(data.items.index), strict=True))
    tables = (table.assign(item=table["item"].map(moved)), table.assign(item=rng.permutation(table["item"])))
    return [
        len(qviz.audit_tags(model, replace(data, item_tags=each.drop_duplicates(["item", "tag"])))) for each in tables
    ]


def main(names):
    rows, shuffles = [], []
    for name in names:
        data = qviz.read(DATASETS / name.removesuffix(" without votes"))
        if name.endswith(" without votes"):
            data = replace(data, item_tags=data.item_tags[["item", "tag"]])
        for label, (kind, n, spoil) in TRIALS.items():
            ours, in_use, raw, seconds = np.transpose([trial(data, kind, n, spoil, seed) for seed in SEEDS])
            spread = f"{ours.mean():.0f} ({ours.min():.0f}–{ours.max():.0f})"
            rows.append([name, label, n, spread, f"{in_use.mean():.0f}", f"{raw.mean():.0f}", f"{min(seconds):.1f}"])
        shuffles.append([name, *on_shuffled(data)])
    print(machine())
    print_table(rows, ["Data", "Errors", "Top", "Audit", "Vote, tags in use", "Vote, tags as read", "Seconds"])
    print_table(shuffles, ["Data", "Findings, sets shuffled", "Findings, single tags shuffled"])


if __name__ == "__main__":
    main(sys.argv[1:] or SETS)
