"""Recommendations against the peers, in one run: python benchmarks/ranking.py [movielens] [tails] [gowalla]

qviz runs with its defaults. A "tuned" peer gets the best of a small grid, picked on the test ratings themselves, which
flatters it. Times are warm, and leave out the peers' conversion of the data to their own formats.
"""

import os
import subprocess
import sys

import numpy as np
from common import (
    DATASETS,
    gowalla_split,
    machine,
    ml_1m_split,
    ml_100k_folds,
    on_best_threads,
    pairs_split,
    print_table,
    timed,
)
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from scipy.linalg import lapack
from threadpoolctl import threadpool_limits

import qviz
from qviz.evaluation import metrics
from qviz.models.base import best_unseen
from qviz.models.preferences import liked, preferences

DEFAULT = "Quantum + neighbours (the default)"


def judged(scores_of, train, test, n):
    """nDCG and recall over every user with a held-out like."""
    relevant = test.subset(liked(test.values, test.scale))
    users = np.flatnonzero(relevant.user_counts)
    top = best_unseen(lambda block: scores_of(users[block]), train.matrix()[users], n)[0]
    ranking = metrics.judge_lists(top, users, relevant, n)
    return ranking.ndcg.value, ranking.recall.value


def ours(kind, **options):
    def run(train, test, n):
        model, seconds = timed(lambda: qviz.fit(train, kind, **options))
        return *judged(
            lambda users: model.scores(model.user_factors[users], model.ratings_at(users)), train, test, n
        ), seconds

    return run


def with_implicit(factors, grid):
    """`grid` holds (what is taken off each value, alpha, regularization)."""

    def run(train, test, n):
        def fit(threads, floor, alpha, regularization):
            confidence = sparse.csr_matrix(train.matrix((train.values - floor).clip(0)), copy=True)
            confidence.eliminate_zeros()
            model = AlternatingLeastSquares(factors, regularization, alpha, num_threads=threads, random_state=0)
            model.fit(confidence, show_progress=False)
            return model

        def score(model):
            return judged(lambda users: model.user_factors[users] @ model.item_factors.T, train, test, n)

        with threadpool_limits(1, "blas"):
            best = max(grid, key=lambda settings: score(fit(os.cpu_count(), *settings)))
        model, seconds = on_best_threads(lambda threads: fit(threads, *best))
        return *score(model), seconds

    return run


def with_ease(penalties):
    """The textbook EASE, apart from qviz's own. Stars are tried in three forms."""

    def fit(ratings, penalty):
        gram = (ratings.T @ ratings).toarray()
        gram[np.diag_indices_from(gram)] += penalty
        inverse = lapack.spotri(lapack.spotrf(gram)[0])[0]
        inverse += np.triu(inverse, 1).T
        return np.ascontiguousarray(-inverse / np.diag(inverse))  # its diagonal only touches items already rated

    def run(train, test, n):
        inputs = [preferences(train.matrix(), train.scale)]
        if train.scale.kind == "ratings":
            inputs += [train.matrix(train.values / 5), train.matrix(train.values >= 4)]

        def trial(ratings, penalty):
            weights, seconds = timed(lambda: fit(ratings, penalty), 1)
            return *judged(lambda users: ratings[users] @ weights, train, test, n), seconds

        return max(trial(ratings, penalty) for ratings in inputs for penalty in penalties)

    return run


def fold_in_time(train):
    """Milliseconds to place a user and rank the catalogue: the median and the slowest of 100 real users."""
    model, ratings = qviz.fit(train), train.ratings
    users = train.users.index[:: train.n_users // 100]
    histories = [
        dict(zip(own["item"], own["rating"], strict=True))
        for _, own in ratings[ratings["user"].isin(users)].groupby("user")
    ]
    times = [1000 * timed(lambda history=history: model.recommend_new(history))[1] for history in histories]
    return f"{np.median(times):.1f} ms; {max(times):.1f} ms for the slowest"


def peak_of_fit(path):
    """Gigabytes, as Linux counts them for a new process."""
    program = "import qviz, sys; qviz.fit(qviz.read(sys.argv[1])); print(open('/proc/self/status').read())"
    status = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True, check=True).stdout
    return int(status.split("VmHWM:")[1].split()[0]) / 2**20


def movielens():
    folds, split = ml_100k_folds(), ml_1m_split()
    grid = [(floor, alpha, ridge) for floor in (0, 2) for alpha in (0.4, 0.8, 1.5) for ridge in (20, 35, 60)]
    peer = "implicit ALS, 64 factors, tuned"
    contenders = {
        DEFAULT: ours("auto"),
        "Quantum": ours("quantum"),
        "Nonnegative": ours("nonnegative"),
        "Unconstrained": ours("unconstrained"),
        "Quantum, Algorithm 1 as published": ours("quantum", method="published"),
        "Semantic vectors": ours("semantic"),
        "Item neighbours": ours("itemknn"),
        "PureSVD": ours("puresvd"),
        "Popularity": ours("popularity"),
        "EASE, tuned": with_ease((150, 300, 600)),
        peer: with_implicit(64, grid),
    }
    small = {name: np.mean([run(*fold, 10)[0] for fold in folds]) for name, run in contenders.items()}
    large = {name: run(*split, 10) for name, run in contenders.items()}
    rows = [
        (name, f"{small[name]:.4f}", f"{ndcg:.4f}", f"{seconds:.2f} s") for name, (ndcg, _, seconds) in large.items()
    ]
    print_table(rows, ["nDCG@10", "ML-100K", "ML-1M", "Fit, ML-1M"])
    print(f"\nAgainst implicit: {large[peer][2] / large[DEFAULT][2]:.2f}× as fast")
    print(f"Fold in and rank: {fold_in_time(split[0])}")


def tails():
    splits = {name: pairs_split(name) for name in ("goodbooks", "retailrocket")}
    contenders = {
        DEFAULT: ours("auto"),
        "Quantum": ours("quantum"),
        "Item neighbours": ours("itemknn"),
        "EASE, as on the leaderboard": ours("ease"),
        "EASE, tuned": with_ease((20, 50, 100, 200)),
    }
    scores = {name: [run(*split, 20)[0] for split in splits.values()] for name, run in contenders.items()}
    leads = [f"{lead - 1:+.1%}" for lead in np.divide(scores[DEFAULT], scores["EASE, tuned"])]
    rows = [(name, *(f"{score:.4f}" for score in each)) for name, each in scores.items()]
    print_table([*rows, ("The default against tuned EASE", *leads)], ["nDCG@20", *splits])


def gowalla():
    split, peer = gowalla_split(), "implicit ALS, 128 factors, regularization and alpha 30"
    contenders = {
        DEFAULT: ours("auto"),
        "Quantum": ours("quantum"),
        "Quantum, with the default's dimension of 10": ours("quantum", dimension=10),
        "Item neighbours": ours("itemknn"),
        peer: with_implicit(128, [(0, 30, 30)]),
    }
    found = {name: run(*split, 20) for name, run in contenders.items()}
    rows = [
        (name, f"{recall:.4f}", f"{ndcg:.4f}", f"{seconds:.1f} s") for name, (ndcg, recall, seconds) in found.items()
    ]
    print_table(rows, ["Gowalla", "Recall@20", "nDCG@20", "Fit"])
    print(f"\nAgainst implicit: {found[peer][2] / found[DEFAULT][2]:.2f}× as fast")
    print(f"Peak of a process that reads and fits: {peak_of_fit(DATASETS / 'gowalla/train.csv.gz'):.2f} GB")
    print(f"Fold in and rank: {fold_in_time(split[0])}")


if __name__ == "__main__":
    print(machine())
    for part in (movielens, tails, gowalla):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
