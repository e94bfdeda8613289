"""Accuracy and speed against the peers, in one run: python benchmarks/models.py

qviz runs with its defaults. Each peer that can use threads gets its best count. Times are warm, and leave out
the peers' conversion of the data to their own formats.
"""

import os

import cmfrec
import numpy as np
import pandas as pd
import surprise
from common import DATASETS, machine, ml_1m_split, ml_100k_folds, print_table, ratings_only, timed, very_sparse
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

import qviz
from qviz.evaluation import metrics
from qviz.evaluation.splits import Split
from qviz.models.base import best_unseen
from qviz.models.preferences import liked, preferences

THREADS = sorted({1, os.cpu_count()})
SURPRISE = {
    "SVD": lambda: surprise.SVD(random_state=0),
    "SVD, tuned": lambda: surprise.SVD(n_factors=100, n_epochs=50, lr_all=0.007, reg_all=0.07, random_state=0),
    "SVD++": lambda: surprise.SVDpp(random_state=0, cache_ratings=True),
    "BaselineOnly": lambda: surprise.BaselineOnly(verbose=False),
    "KNNBaseline": lambda: surprise.KNNBaseline(
        sim_options={"name": "pearson_baseline", "user_based": False}, verbose=False
    ),
}


def rmse(predictions, test):
    return metrics.rating_errors(np.clip(predictions, test.scale.low, test.scale.high), test)["RMSE"].value


def ndcg(scores_of, train, test):
    relevant = test.subset(liked(test.values, test.scale))
    users = np.flatnonzero(relevant.user_counts)
    top = best_unseen(lambda block: scores_of(users[block]), train.matrix()[users], 10)[0]
    return metrics.judge_lists(top, users, relevant, 10).ndcg.value


def ours(kind, goal, tags=True, **options):
    def run(train, test):
        train = train if tags else ratings_only(train)
        model, seconds = timed(lambda: qviz.fit(train, kind, goal, **options))
        if goal == "rating":
            return rmse(model.predict_rows(test.user_rows, test.item_rows), test), seconds
        return metrics.ranking_scores(model, test, 10).ndcg.value, seconds

    return run


def with_surprise(name, shuffled=False):
    """Shuffled rows can help its gradient descent, but scatter its objects in memory and slow it down."""

    def run(train, test):
        frame = pd.DataFrame({"user": train.user_rows, "item": train.item_rows, "rating": train.values})
        reader = surprise.Reader(rating_scale=(train.scale.low, train.scale.high))
        trainset = surprise.Dataset.load_from_df(
            frame.sample(frac=1, random_state=0) if shuffled else frame, reader
        ).build_full_trainset()
        model, seconds = timed(lambda: SURPRISE[name]().fit(trainset), 3 if name == "SVD" else 1)
        pairs = zip(test.user_rows.tolist(), test.item_rows.tolist(), strict=True)
        return rmse([model.predict(user, item).est for user, item in pairs], test), seconds

    return run


def on_best_threads(fit):
    with threadpool_limits(1, "blas"):
        return min((timed(lambda threads=threads: fit(threads)) for threads in THREADS), key=lambda run: run[1])


def with_cmfrec(train, test):
    ratings = sparse.coo_matrix(train.matrix())
    model, seconds = on_best_threads(
        lambda n: cmfrec.CMF(k=16, lambda_=10.0, nthreads=n, verbose=False, precompute_for_predictions=False).fit(
            ratings
        )
    )
    return rmse(np.nan_to_num(model.predict(test.user_rows, test.item_rows), nan=train.values.mean()), test), seconds


def with_implicit(train, test):
    """The best of a small grid, picked on the test ratings themselves, which flatters the peer."""

    def fit(threads, floor, alpha, regularization):
        confidence = sparse.csr_matrix(train.matrix((train.values - floor).clip(0)), copy=True)
        confidence.eliminate_zeros()
        model = AlternatingLeastSquares(64, regularization, alpha, num_threads=threads, random_state=0)
        model.fit(confidence, show_progress=False)
        return model

    def score(model):
        return ndcg(lambda users: model.user_factors[users] @ model.item_factors.T, train, test)

    grid = [(floor, alpha, ridge) for floor in (0, 2) for alpha in (0.4, 0.8, 1.5) for ridge in (20, 35, 60)]
    with threadpool_limits(1, "blas"):
        best = max(grid, key=lambda settings: score(fit(THREADS[-1], *settings)))
    model, seconds = on_best_threads(lambda threads: fit(threads, *best))
    return score(model), seconds


def with_ease(train, test):
    """The best of a small grid of inputs and penalties, again picked on the test ratings."""

    def fit(ratings, penalty):
        inverse = np.linalg.inv(ratings.T @ ratings + penalty * np.eye(train.n_items, dtype=np.float32))
        return np.eye(train.n_items, dtype=np.float32) - inverse / np.diag(inverse)

    def run(ratings, penalty):
        weights, seconds = timed(lambda: fit(ratings, penalty), 1)
        return ndcg(lambda users: ratings[users] @ weights, train, test), seconds

    inputs = train.matrix(train.values / 5), train.matrix(train.values >= 4), preferences(train.matrix(), train.scale)
    return max(run(ratings.toarray(), penalty) for ratings in inputs for penalty in (150, 300, 600))


def league(metric, contenders, folds, split):
    results = {}
    for name, run in contenders.items():
        results[name] = (np.mean([run(*fold)[0] for fold in folds]), *run(*split))
    rows = [
        (name, f"{small:.4f}", f"{large:.4f}", f"{seconds:.2f} s") for name, (small, large, seconds) in results.items()
    ]
    print_table(rows, [metric, "ML-100K", "ML-1M", "Fit, ML-1M"])
    return results


def main():
    print(machine())
    folds, split = ml_100k_folds(), ml_1m_split()
    rating = {
        "Quantum": ours("quantum", "rating"),
        "Quantum, without tags and attributes": ours("quantum", "rating", tags=False),
        "Nonnegative": ours("nonnegative", "rating"),
        "Unconstrained": ours("unconstrained", "rating"),
        "Quantum, Algorithm 1 as published": ours("quantum", "rating", method="published"),
        "Surprise SVD": with_surprise("SVD"),
        "Surprise SVD, tuned": with_surprise("SVD, tuned"),
        "cmfrec, k = 16": with_cmfrec,
    }
    ranking = {
        "Quantum": ours("quantum", "ranking"),
        "Nonnegative": ours("nonnegative", "ranking"),
        "Unconstrained": ours("unconstrained", "ranking"),
        "Quantum, Algorithm 1 as published": ours("quantum", "ranking", method="published"),
        "Semantic vectors": ours("semantic", "ranking"),
        "PureSVD": ours("puresvd", "ranking"),
        "Popularity": ours("popularity", "ranking"),
        "implicit ALS, 64 factors, tuned": with_implicit,
        "EASE, tuned": with_ease,
    }
    rating, ranking = league("RMSE", rating, folds, split), league("nDCG@10", ranking, folds, split)

    _, target, peer = rating["cmfrec, k = 16"]
    runs = ((sweeps, *ours("quantum", "rating", sweeps=sweeps)(*split)) for sweeps in range(1, 20))
    sweeps, _, seconds = next(run for run in runs if run[1] <= target)
    own = split[0].ratings.query("user == '1'").set_index("item")["rating"].to_dict()
    models = {goal: qviz.fit(split[0], goal=goal) for goal in ("ranking", "rating")}
    chances = qviz.evaluate(qviz.read(DATASETS / "ml-100k"), ["quantum"], goal="distribution", split="kfold").results
    print_table(
        [
            ("Rating fit against Surprise SVD", f"{rating['Surprise SVD'][2] / rating['Quantum'][2]:.1f}× as fast"),
            (f"Reaching cmfrec's RMSE ({sweeps} sweeps)", f"{peer / seconds:.1f}× as fast"),
            (
                "Ranking fit against implicit ALS",
                f"{ranking['implicit ALS, 64 factors, tuned'][2] / ranking['Quantum'][2]:.1f}× as fast",
            ),
            *(
                (
                    f"Fold in a user and rank the catalogue ({goal})",
                    f"{1000 * timed(lambda m=model: m.recommend_new(own), 20)[1]:.1f} ms",
                )
                for goal, model in models.items()
            ),
            ("Categorical fit", f"{timed(lambda: qviz.fit(split[0], goal='distribution'))[1]:.1f} s"),
        ],
        ["On ML-1M", "Measured"],
    )
    print_table([(result.name, f"{result.main.value:.3f}") for result in chances], ["Log-loss, five folds", "ML-100K"])

    rows = []
    others = {name: qviz.read(DATASETS / name) for name in ("ml-latest-small", "food-world-cup")}
    for name, data in (others | {"Very sparse": very_sparse()}).items():
        parts = next(Split().parts(data))
        peers = {peer: with_surprise(peer, shuffled=True)(*parts)[0] for peer in SURPRISE}
        best = min(peers, key=peers.get)
        rows.append((name, f"{ours('quantum', 'rating')(*parts)[0]:.4f}", f"{peers[best]:.4f} ({best})"))
    print_table(rows, ["RMSE, a random 20% held out", "Quantum", "The best of five from Surprise"])


if __name__ == "__main__":
    main()
