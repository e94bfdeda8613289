"""Predicted ratings and chances, against the peers, in one run: python benchmarks/models.py

qviz runs with its defaults. Each peer that can use threads gets its best count. Times are warm, and leave out
the peers' conversion of the data to their own formats.
"""

import cmfrec
import numpy as np
import pandas as pd
import surprise
from common import (
    DATASETS,
    machine,
    ml_1m_split,
    ml_100k_folds,
    on_best_threads,
    print_table,
    ratings_only,
    timed,
    very_sparse,
)
from scipy import sparse

import qviz
from qviz.evaluation import metrics
from qviz.evaluation.splits import Split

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


def ours(kind, tags=True, **options):
    def run(train, test):
        train = train if tags else ratings_only(train)
        model, seconds = timed(lambda: qviz.fit(train, kind, "rating", **options))
        return rmse(model.predict_rows(test.user_rows, test.item_rows), test), seconds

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


def with_cmfrec(train, test):
    ratings = sparse.coo_matrix(train.matrix())
    model, seconds = on_best_threads(
        lambda n: cmfrec.CMF(k=16, lambda_=10.0, nthreads=n, verbose=False, precompute_for_predictions=False).fit(
            ratings
        )
    )
    return rmse(np.nan_to_num(model.predict(test.user_rows, test.item_rows), nan=train.values.mean()), test), seconds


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
        "Quantum": ours("quantum"),
        "Quantum, without tags and attributes": ours("quantum", tags=False),
        "Nonnegative": ours("nonnegative"),
        "Unconstrained": ours("unconstrained"),
        "Quantum, Algorithm 1 as published": ours("quantum", method="published"),
        "Surprise SVD": with_surprise("SVD"),
        "Surprise SVD, tuned": with_surprise("SVD, tuned"),
        "cmfrec, k = 16": with_cmfrec,
    }
    rating = league("RMSE", rating, folds, split)

    _, target, peer = rating["cmfrec, k = 16"]
    runs = ((sweeps, *ours("quantum", sweeps=sweeps)(*split)) for sweeps in range(1, 20))
    sweeps, _, seconds = next(run for run in runs if run[1] <= target)
    own = split[0].ratings.query("user == '1'").set_index("item")["rating"].to_dict()
    model = qviz.fit(split[0], goal="rating")
    chances = qviz.evaluate(qviz.read(DATASETS / "ml-100k"), ["quantum"], goal="distribution", split="kfold").results
    print_table(
        [
            ("Rating fit against Surprise SVD", f"{rating['Surprise SVD'][2] / rating['Quantum'][2]:.1f}× as fast"),
            (f"Reaching cmfrec's RMSE ({sweeps} sweeps)", f"{peer / seconds:.1f}× as fast"),
            (
                "Fold in a user and rank the catalogue",
                f"{1000 * timed(lambda: model.recommend_new(own), 20)[1]:.1f} ms",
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
        rows.append((name, f"{ours('quantum')(*parts)[0]:.4f}", f"{peers[best]:.4f} ({best})"))
    print_table(rows, ["RMSE, a random 20% held out", "Quantum", "The best of five from Surprise"])


if __name__ == "__main__":
    main()
