"""Maps, clusters and hashing: `python benchmarks/maps.py [large] [mds] [page] [quality]`; all of them by default."""

import os
import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATASETS, machine, print_table, timed
from scipy.spatial.distance import pdist, squareform

import qviz
from qviz.clustering.validity import validity
from qviz.maps.map_layout import map_layout
from qviz.numerics.distances import neighbours
from qviz.numerics.mds import stress_of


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


def large():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(40, 100))[rng.integers(40, size=100_000)] + rng.normal(size=(100_000, 100))
    seconds = timed(lambda: qviz.project(vectors), 1)[1]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print_table([("100,000 × 100", f"{seconds:.1f} s", f"{peak:.0f} MB")], ["Vectors", "First call", "Peak memory"])


def page():
    """Whole runs of the Map page with 10,000 points, including AppTest's own overhead."""
    from streamlit.testing.v1 import AppTest

    from qviz.storage.opening import Opened
    from qviz.storage.view import selection_code
    from qviz.storage.workspace import Workspace
    from qviz.ui.frame import page_path

    rng, items = np.random.default_rng(0), np.arange(10_000).repeat(30)
    ratings = pd.DataFrame({"user": items % 20 * 100 + rng.integers(300, size=len(items)), "item": items})
    tags = pd.DataFrame({"item": np.arange(10_000), "tag": [f"tag {item % 20}" for item in range(10_000)]})
    data = qviz.read(ratings.drop_duplicates().assign(rating=lambda f: rng.integers(2, 6, len(f))), item_tags=tags)
    with tempfile.TemporaryDirectory() as home:
        os.environ["QVIZ_HOME"] = home
        Workspace.personal().set_view(Opened(data).keep_in(Workspace.personal()))
        tab = AppTest.from_file(Path(__file__).parents[1] / "tests" / "pages" / "entry.py", default_timeout=120)
        tab.switch_page(page_path("map")).run()
        while not any("Explore" in element.proto.body for element in tab.get("html")):
            assert not tab.exception
            time.sleep(0.3)
            tab.run()
        changes = {
            "Recolour": [{"colour": name} for name in ("Tag", "Popularity", "Mean rating", "Map error", "Cluster")],
            "Search": [{"find": text} for text in ("12", "tag 3", "777", "5", "")],
            "Selection": [{"selection": selection_code(np.arange(n))} for n in (10, 300, 2000, 5000, 10_000)],
        }
        rows = []
        for name, states in changes.items():
            times = []
            for state in states:
                tab.session_state.view = tab.session_state.view.choosing(state)
                times.append(1000 * timed(tab.run, 1)[1])
                assert not tab.exception
            rows.append((name, f"{np.median(times):.0f} ms", f"{max(times):.0f} ms"))
    print_table(rows, ["10,000 points", "Median", "Slowest"])


def quality():
    maps, tests = [], []
    for name in ("ml-1m", "ml-latest-small", "lastfm-2k"):
        model = qviz.fit(qviz.read(DATASETS / name))
        for method in ("tied", "mds", "classical"):
            flat = map_layout(model, method=method)
            popularity = np.corrcoef(np.log(model.data.item_counts[flat.rows]), flat.points[flat.rows].T)[0, 1:]
            figures = (flat.trust.stress, flat.trust.kept, flat.trust.trustworthiness, np.abs(popularity).max())
            maps.append((name, method, *(f"{value:.2f}" for value in figures)))
        vectors = model.vectors("items")
        index, true = qviz.corner_index(vectors), neighbours(vectors, np.arange(len(vectors)))
        marks = [(np.isin(near, found := index.candidates(row)).mean(), len(found)) for row, near in enumerate(true)]
        recall, scanned = np.mean(marks, axis=0) / (1, len(vectors))
        verdicts = (validity(model, scrambled) for scrambled in (False, True))
        verdicts = (
            f"{test.verdict} ({test.stayed.mean():.0%} against {test.by_chance.mean():.0%})" for test in verdicts
        )
        tests.append((name, f"{recall:.1%}", f"{scanned:.1%}", *verdicts))
    print_table(maps, ["Data", "Layout", "Stress", "Neighbours kept", "Trustworthiness", "Axis against popularity"])
    print_table(tests, ["Data", "Hashing recall", "Scanned", "Verdict", "Verdict when rewired"])


if __name__ == "__main__":
    print(machine())
    for run in (large, mds, page, quality):  # the peak memory must be read before other work raises it
        if run.__name__ in sys.argv or len(sys.argv) == 1:
            run()
