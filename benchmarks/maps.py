"""Layouts and hashing: `python benchmarks/maps.py [million] [peers] [mds] [quality]`; all of them by default.

`peers` needs the benchmark extra. The Map page itself is measured by map_page.py.
"""

import os
import resource
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from common import DATASETS, machine, print_table, timed
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform

import qviz
from qviz.catalogue.well_rated import well_rated
from qviz.maps.map_layout import map_layout
from qviz.maps.picture import packed
from qviz.maps.projection import warm_up
from qviz.maps.scene import scene
from qviz.numerics.distances import neighbours, pair_distances, random_pairs
from qviz.numerics.mds import stress_of
from qviz.numerics.sampling import sample

WIDTH = 99  # of the default model's vectors on the larger data sets
QUERIES = 5000  # for the neighbours kept: more than a map's own trust figures use, so that peers can be told apart
PAIRS = 200_000  # for the stress, likewise


def simulated_vectors(n):
    """Unit vectors in 40 clusters of 25 parts each, of very unequal sizes. Each part is a noisy 8-dimensional cloud."""
    rng = np.random.default_rng(0)
    scales = np.arange(1, WIDTH + 1) ** -0.3  # the leading axes matter more, as in a fitted model
    centres = rng.normal(size=(40, WIDTH)).repeat(25, axis=0) + 0.6 * rng.normal(size=(1000, WIDTH))
    shares = rng.lognormal(size=40).repeat(25) * rng.lognormal(size=1000)
    parts = rng.choice(1000, n, p=shares / shares.sum())
    vectors = np.empty((n, WIDTH), np.float32)
    for part, centre in enumerate(centres):
        rows = np.flatnonzero(parts == part)
        cloud = 0.2 * rng.normal(size=(len(rows), 8)) @ rng.normal(size=(8, WIDTH))
        some = (centre + cloud + 0.15 * rng.normal(size=cloud.shape)) * scales
        vectors[rows] = some / np.linalg.norm(some, axis=1, keepdims=True)
    return vectors


def million(n=1_000_000):
    """From vectors to all that the browser is sent. The peak is the whole process's, with the vectors themselves."""
    warm_up()
    vectors, rows = pd.DataFrame(simulated_vectors(n), copy=False), []
    started, used = time.perf_counter(), time.process_time()

    def reached(stage):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
        times = time.perf_counter() - started, time.process_time() - used
        rows.append((stage, *(f"{seconds:.0f} s" for seconds in times), f"{peak:.1f} GB"))

    model = qviz.from_vectors(vectors)
    reached("A model of them")
    flat = map_layout(model)
    reached("The layout")
    trust = flat.trust
    reached(f"Its trust: kept {trust.kept:.2f}, stress {trust.stress:.2f}")
    packed(scene(model))
    reached("Clusters, and the points packed for the browser")
    print_table(rows, [f"{n:,} simulated vectors × {WIDTH}", "Time so far", "Processor time", "Peak memory"])


def item_vectors(name):
    if name == "gowalla":
        data = qviz.read(pd.concat([pd.read_csv(DATASETS / f"gowalla/{part}.csv.gz") for part in ("train", "test")]))
    else:
        data = qviz.read(DATASETS / name)
    return qviz.fit(data).vectors("items")[well_rated(data)]


def peers():
    """Each peer with its own defaults, on every core, after a small run that does its compiling."""
    from openTSNE import TSNE
    from pacmap import PaCMAP
    from umap import UMAP

    layouts = {
        "qviz, tied": lambda vectors: qviz.project(vectors, method="tied").points,
        "qviz, tsne": lambda vectors: qviz.project(vectors, method="tsne").points,
        "qviz, mds": lambda vectors: qviz.project(vectors).points,
        "PaCMAP": lambda vectors: PaCMAP(random_state=0).fit_transform(vectors.copy()),
        "UMAP": lambda vectors: UMAP().fit_transform(vectors),  # a seed would hold it to one core
        "openTSNE": lambda vectors: np.asarray(TSNE(n_jobs=os.cpu_count(), random_state=0).fit(vectors)),
    }
    sets = {name: item_vectors(name) for name in ("ml-1m", "gowalla")}
    rows = []
    for name, lay_out in layouts.items():
        lay_out(sets["gowalla"][: 4500 if name == "UMAP" else 300])  # UMAP compiles more beyond 4,096 points
        row = [name]
        for vectors in sets.values():
            points, seconds = timed(partial(lay_out, vectors), 1)
            row += [f"{kept(vectors, points):.3f}", f"{sampled_stress(vectors, points):.3f}", f"{seconds:.1f} s"]
        rows.append(row)
    headings = [[f"{name}, {len(vectors):,} items: kept", "Stress", "Time"] for name, vectors in sets.items()]
    print_table(rows, ["Layout", *headings[0], *headings[1]])


def kept(vectors, points):
    rows = sample(len(vectors), QUERIES)
    drawn = KDTree(points).query(points[rows], 11)[1][:, 1:]
    return (neighbours(vectors, rows)[:, :, None] == drawn[:, None]).any(axis=2).mean()


def sampled_stress(vectors, points):
    pairs = random_pairs(len(vectors), PAIRS)
    return stress_of(pair_distances(vectors, pairs), pair_distances(points, pairs))[0]


def stress(vectors, points):
    return stress_of(pdist(vectors), pdist(points))[0]


def mds():
    from sklearn.manifold import MDS

    vectors, rows = qviz.fit(qviz.read(DATASETS / "ml-1m")).item_vectors().to_numpy(np.float64), []
    for some in (vectors[np.random.default_rng(0).permutation(len(vectors))[:2000]], vectors):
        ours, our_time = timed(lambda some=some: qviz.project(some).points)
        # Its own distances come out slightly asymmetric between equal rows, which it then refuses.
        solver, apart = MDS(2, n_init=1, init="classical_mds", metric="precomputed"), squareform(pdist(some))
        theirs, their_time = timed(partial(solver.fit_transform, apart), 1)
        stresses = (f"{stress(some, points):.4f}" for points in (ours, theirs))
        rows.append((len(some), f"{our_time:.3f} s", f"{their_time:.1f} s", f"{their_time / our_time:.0f}×", *stresses))
    print_table(rows, ["ML-1M items", "qviz", "scikit-learn", "Speed-up", "Stress, qviz", "Stress, scikit-learn"])


def quality():
    maps, hashing = [], []
    for name in ("ml-1m", "ml-latest-small", "goodbooks", "lastfm-2k"):
        model = qviz.fit(qviz.read(DATASETS / name))
        for side, method in [("items", "tied"), ("items", "mds"), ("users", "tied")]:
            flat = map_layout(model, side, method)
            popularity = np.corrcoef(np.log(model.data.counts(side)[flat.rows]), flat.points[flat.rows].T)[0, 1:]
            figures = (flat.trust.stress, flat.trust.kept, flat.trust.trustworthiness, np.abs(popularity).max())
            maps.append((f"{name}, {side}", method, *(f"{value:.2f}" for value in figures)))
        vectors = model.vectors("items")
        index, true = qviz.corner_index(vectors), neighbours(vectors, np.arange(len(vectors)))
        marks = [(np.isin(near, found := index.candidates(row)).mean(), len(found)) for row, near in enumerate(true)]
        recall, scanned = np.mean(marks, axis=0) / (1, len(vectors))
        hashing.append((name, f"{recall:.1%}", f"{scanned:.1%}"))
    print_table(maps, ["Data", "Layout", "Stress", "Neighbours kept", "Trustworthiness", "Axis against popularity"])
    print_table(hashing, ["Data", "Hashing recall", "Scanned"])


if __name__ == "__main__":
    print(machine())
    for run in (million, peers, mds, quality):  # the peak memory must be read before other work raises it
        if run.__name__ in sys.argv or len(sys.argv) == 1:
            run()
