"""Someone's own model on the leaderboard: the split that they get, the forms of their answers, and the checks."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics as oracle

import qviz
from qviz import cli
from qviz.evaluation.charts import leaderboard_chart, recall_chart
from qviz.evaluation.splits import Split
from qviz.reading import File
from tests.planted import tastes

DATA = tastes(300, 240)
TRAIN, TEST = next(Split().parts(DATA))
MODEL = qviz.fit(TRAIN, "puresvd")
LISTS = MODEL.recommend(n=12)
PACKED = LISTS.groupby("user")["item"].agg(list)


def compared(source, data=DATA, models="popularity", **options):
    comparison = qviz.evaluate(data, models, submissions={"Mine": source}, **options)
    return comparison, next(result for result in comparison.results if result.submitted)


def csv(table, encoding="utf-8", **options):
    return File("mine.csv", table.to_csv(**{"index": False} | options).encode(encoding))


def lists_of(model, barred):
    rows = model.top(model.user_factors, model.data.matrix(), 30, barred=barred)[0]
    return pd.DataFrame({"user": DATA.users.index.repeat(30), "item": DATA.items.index[rows.ravel()]})


@pytest.mark.parametrize("goal", ["ranking", "rating"])
def test_the_download_has_the_training_ratings_and_no_answer(goal):
    archive = zipfile.ZipFile(io.BytesIO(qviz.hold_out(DATA, goal=goal).archive()))
    tables = {name: pd.read_csv(archive.open(name)) for name in archive.namelist() if name.endswith(".csv")}
    assert tables.pop("train.csv").equals(TRAIN.ratings)
    columns = {name: list(table) for name, table in tables.items()}
    if goal == "ranking":
        assert columns == {"users.csv": ["user", "split"], "items.csv": ["item", "name"]}
        assert set(tables["users.csv"]["user"]) == set(TEST.ratings.query("rating >= 4")["user"])
    else:
        assert columns == {"pairs.csv": ["user", "item", "split"]}
        assert tables["pairs.csv"][["user", "item"]].equals(TEST.ratings[["user", "item"]])


FORMS = {
    "as recommend gives them": LISTS,
    "scores, shuffled": LISTS[["score", "item", "user"]].sample(frac=1, random_state=0),
    "European scores": csv(LISTS[["user", "item", "score"]], "utf-16", sep=";", decimal=","),
    "ranks with no header": csv(LISTS[["user", "item", "rank"]][::-1], header=False, sep="\t"),
    "with pandas' index": csv(LISTS.drop(columns="rank"), index=True),
    "pairs in order": LISTS[["user", "item"]],
    "a column for each place": csv(LISTS.pivot(index="user", columns="rank", values="item"), index=True),
    "lines with spaces": File("mine.txt", "\n".join(PACKED.index + " " + PACKED.str.join(" ")).encode()),
    "lines that grow longer": File(
        "mine.txt",
        "\n".join(PACKED.index + " " + [" ".join(row[: 10 + (n > 250)]) for n, row in enumerate(PACKED)]).encode(),
    ),
    "a tab, and then commas": File("mine.txt", "\n".join(PACKED.index + "\t" + PACKED.str.join(",")).encode()),
    "Python lists in a cell": csv(PACKED.rename("items").reset_index()),
    "lists beside their scores": LISTS.groupby("user").agg(items=("item", list), scores=("score", list)),
    "pairs with pandas' index": csv(LISTS[["user", "item"]], index=True),
    "distances": LISTS[["user", "item"]].assign(distance=-LISTS["score"]),
    "ranks first, with no header": csv(LISTS[::-1], header=False),
    "pairs of an item and a score": csv(
        PACKED.map(lambda row: [(item, np.float32(0.5)) for item in row]).rename("items").reset_index()
    ),
    "NumPy arrays in a cell": csv(PACKED.map(lambda row: np.array2string(np.array(row), 30)), index=True),
    "a column for each item": csv(LISTS.pivot(index="user", columns="item", values="score"), index=True),
    "a predicted rank": LISTS[["user", "item"]].assign(predicted_rank=LISTS["rank"])[::-1],
}


@pytest.mark.parametrize("form", FORMS)
def test_a_models_own_lists_score_as_the_model_does(form):
    comparison, mine = compared(FORMS[form], models="puresvd")
    ours = next(result for result in comparison.results if not result.submitted)
    for name, estimate in ours.scores.items():
        assert (mine.scores[name].value, mine.scores[name].margin) == pytest.approx((estimate.value, estimate.margin))
    assert mine.coverage == ours.coverage
    assert "level at the top" in comparison.verdict
    assert "it is level with PureSVD" in comparison.notes[0]


def test_scores_for_every_pair_match_scikit_learn():
    scores = np.random.default_rng(0).random((DATA.n_users, DATA.n_items))
    table = pd.DataFrame(scores, DATA.users.index, DATA.items.index).stack().rename("score").reset_index()
    relevant = TEST.matrix().toarray() >= 4
    tested, unrated_first = relevant.any(axis=1), scores - 2 * (TRAIN.matrix().toarray() > 0)
    expected = oracle.ndcg_score(relevant[tested], unrated_first[tested], k=10)
    mine = compared(table)[1]
    assert (mine.main.value, mine.doubt) == (pytest.approx(expected), "")
    assert f"{TRAIN.user_counts[tested].sum():,} pairs already rated" in " ".join(mine.notes)


def test_what_is_missing_unknown_or_repeated_is_said():
    strays = pd.DataFrame({"user": ["nobody", "u0005"], "item": ["i0000", "nothing"], "rank": 1})
    table = pd.concat([LISTS.query("user > 'u0002' and (user != 'u0009' or rank < 4)"), strays, LISTS[-2:]])
    comparison, mine = compared(table)
    for words in ("no list for 2 of", '"nobody"', '"nothing"', "2 repeats", "fewer than 10 usable items: 1"):
        assert words in comparison.notes[0]
    assert mine.main.totals[:3].tolist() == [0, 0, 0]
    assert mine.main.weights[:3].tolist() == [1, 0, 1]  # the second has no held-out like


def test_predicted_ratings_are_clipped_and_gaps_get_the_mean():
    scores = TEST.values + np.random.default_rng(0).normal(0, 1, len(TEST))
    table = qviz.hold_out(DATA, goal="rating").wanted.assign(rating=0, prediction=scores)[5:]
    comparison, mine = compared(table, models="means", goal="rating")
    scores[:5] = TRAIN.values.mean()
    assert mine.main.value == pytest.approx(oracle.root_mean_squared_error(TEST.values, scores.clip(1, 5)))
    assert "lacks 5 of" in comparison.notes[0]
    assert "Clipped" in comparison.notes[0]
    assert "ratings themselves" in compared(TEST.ratings, models="means", goal="rating")[1].doubt


def test_files_that_saw_the_test_or_another_split_are_not_ranked():
    other = next(Split(seed=1).parts(DATA))[0]
    decoys = TEST.ratings.assign(item=np.random.default_rng(0).choice(DATA.items.index, len(TEST)))
    files = {
        "are held out": TEST.ratings,
        "include every held-out like": pd.concat([TEST.ratings, decoys]),
        "avoids every one": qviz.fit(DATA, "puresvd").recommend(n=20),
        "another split": lists_of(qviz.fit(other, "puresvd"), other.matrix()),
    }
    for sign, table in files.items():
        comparison, mine = compared(table)
        assert sign in mine.doubt
        assert comparison.verdict.startswith("Popularity reaches")
        assert "Mine is not ranked" in comparison.verdict
        assert list(leaderboard_chart(comparison).figure.data[0].y) == ["Popularity"]
    timed = replace(DATA, times=np.random.default_rng(0).random(len(DATA)))
    assert "a random 20%" in compared(LISTS, timed, split="time")[1].doubt


def test_honest_files_raise_no_doubt_and_a_rare_lead_gets_a_warning():
    part = TRAIN.subset(np.random.default_rng(0).random(len(TRAIN)) > 0.1)  # the rest was their validation set
    unfiltered = lists_of(MODEL, sparse.csr_array(TRAIN.matrix().shape))
    for table in (unfiltered, lists_of(qviz.fit(part, "puresvd"), part.matrix())):
        comparison, mine = compared(table, models="puresvd")
        assert (mine.doubt, "leakage" in comparison.verdict) == ("", False)
    leaky = lists_of(qviz.fit(DATA, "puresvd", dimension=12), TRAIN.matrix())
    assert "Check Mine for leakage" in compared(leaky, models="puresvd")[0].verdict


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (LISTS.merge(qviz.hold_out(DATA, seed=1).wanted), {}, "made from another split"),
        (next(Split(seed=1).parts(DATA))[1].ratings, {"goal": "rating", "models": "means"}, "another split"),
        (LISTS.assign(item="film " + LISTS["item"]), {}, 'ids look like "i0000"'),
        (LISTS[["user"]], {}, "has no items"),
        (LISTS[["user", "item"]].assign(a=1, b=2), {}, "named as the score"),
        (LISTS[["user", "item"]].assign(score="high"), {}, "and a number"),
        (File("mine.csv", b""), {}, "is empty"),
        (LISTS, {"split": "kfold"}, "With folds"),
    ],
)
def test_a_file_that_cannot_be_scored_is_refused_with_its_cause(table, options, message):
    with pytest.raises(qviz.InputError, match=message):
        compared(table, **options)


def test_a_dozen_names_stay_apart_and_literal():
    tables = {f"<b>{number}": LISTS for number in range(11)} | {"Popularity": LISTS}
    comparison = qviz.evaluate(DATA, "popularity", submissions=tables)
    layout = recall_chart(comparison).figure.layout
    heights = np.sort([label.ay for label in layout.annotations]) / layout.yaxis.range[1] * (layout.height - 60)
    assert np.diff(heights).min() > 16
    assert {"&lt;b&gt;0", "Popularity", "Popularity (yours)"} < {label.text for label in layout.annotations}
    gaps = recall_chart(comparison, relative=True).table
    assert (gaps.shape[1], gaps.abs().max(axis=None)) == (12, 0)  # the same lists, and no yardstick


def test_the_command_writes_the_split_and_scores_a_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    DATA.ratings.to_csv("ratings.csv", index=False)
    cli.commands(["evaluate", "ratings.csv", "--write-split", "split.zip"], standalone_mode=False)
    with zipfile.ZipFile("split.zip") as archive:
        users = pd.read_csv(archive.open("users.csv"))
    LISTS.merge(users[1:]).to_csv("mine.csv", index=False)
    cli.commands(
        ["evaluate", "ratings.csv", "--model", "popularity", "--submission", "mine.csv"], standalone_mode=False
    )
    printed = capsys.readouterr().out
    assert "mine comes first" in printed
    assert "no list for 1 of" in printed
