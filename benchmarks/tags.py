"""How true and how quick tag trees are: python benchmarks/tags.py"""

import time

import numpy as np
import pandas as pd
from common import DATASETS

import qviz
from qviz.models import Settings, fit_model
from qviz.resources import ROOT
from qviz.tags.inclusion import MEASURES
from tests.tags import answers
from tests.tags.answers import edges, recovered, shuffled


def linked(tree, pairs):
    """Of the pairs whose tags are both in the tree, how many have the second as an ancestor of the first."""
    present = [(child, parent) for child, parent in pairs if {child, parent} <= tree.parents.keys()]
    return f"{sum(parent in tree.ancestors(child) for child, parent in present)}/{len(present)}"


def planted(first_seed=100):
    rows = []
    for story in answers.STORIES:
        for seed, (name, shape) in enumerate(answers.SHAPES.items(), first_seed):
            for parent_items in (30, 15):
                data, truth = answers.planted(story, shape, seed, leaf_items=30, parent_items=parent_items)
                quantum, nonnegative = (fit_model(data, Settings(kind)) for kind in ("quantum", "nonnegative"))
                shares = {measure: recovered(qviz.tag_tree(quantum, measure=measure), truth) for measure in MEASURES}
                shares["fans, NNM"] = recovered(qviz.tag_tree(nonnegative), truth)
                rows.append({"story": story, "shape": name, "parent items": parent_items, **shares})
    frame = pd.DataFrame(rows)
    print("Planted trees: the share of tags with their true parent (a leaf has 30 items)")
    print(frame.drop(columns=["shape", "parent items"]).groupby("story").mean().round(2))
    print(frame.pivot_table("fans", "story", ["parent items", "shape"]).round(2).to_string())


def lastfm(data):
    models = [fit_model(data, Settings(seed=seed)) for seed in (0, 1)]
    lists = {
        name.lower(): pairs for name, pairs in vars(answers).items() if name.startswith(("NAMED", "TRUE", "FALSE"))
    }
    rows = {}
    for measure in MEASURES:
        first, second = (qviz.tag_tree(model, measure=measure) for model in models)
        agreement = np.mean([second.parents[tag] == parent for tag, parent in first.parents.items()])
        rows[measure] = {name: linked(first, pairs) for name, pairs in lists.items()} | {
            "seeds agree": f"{agreement:.0%}"
        }
    print("Last.fm: pairs with the parent as an ancestor", pd.DataFrame(rows).T, sep="\n")

    start = time.perf_counter()
    tree = qviz.tag_tree(models[0], most=500)
    built, _, resampled = time.perf_counter(), tree.table, time.perf_counter()
    moves = []
    for epsilon in (0.1, 0.2, 0.05, 0.3):
        before, _ = time.perf_counter(), tree.comparisons.tree(epsilon).table
        moves.append(time.perf_counter() - before)
    print(f"500 tags: {built - start:.2f} s, {resampled - start:.2f} s with the bootstrap; a new ε {max(moves):.3f} s")


def movielens(data):
    model = fit_model(data, Settings())
    print("ML-1M:", "; ".join(edges(qviz.tag_tree(model))))
    print("Its users:", "; ".join(edges(qviz.tag_tree(model, side="users"))))
    surviving = [len(edges(qviz.tag_tree(model, shuffled(data, seed)))) for seed in range(100)]
    print(f"100 shuffles of the genres: {sum(surviving)} edges in all, at most {max(surviving)} in one")


def demo():
    tree = qviz.tag_tree(fit_model(qviz.demo(), Settings()))
    regions = pd.read_csv(ROOT / "data" / "dishes.csv").groupby("cuisine")["region"].first().to_dict()
    others = [f"{child} → {parent}" for child, parent in tree.parents.items() if parent and child not in regions]
    print(f"Demo: {recovered(tree, regions):.0%} of cuisines lie under their region. Other edges:", "; ".join(others))


if __name__ == "__main__":
    demo()
    movielens(qviz.read(DATASETS / "ml-1m"))
    lastfm(qviz.read(DATASETS / "lastfm-2k"))
    planted()
