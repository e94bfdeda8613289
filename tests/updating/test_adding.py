"""Added files, against what one reading of all the rows gives, and against sums worked out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.reading import File, Question
from tests.planted import tastes

ALL = tastes(60, 24).ratings.rename(columns={"user": "who", "item": "what", "rating": "verdict"})
ALL["when"] = 1_700_000_000 + 60 * np.arange(len(ALL))
ROLES = {"user": "who", "item": "what", "rating": "verdict", "time": "when"}
FIRST, WEEK = ALL[:-4], ALL[-4:]  # one person's last four, which show neither roles nor scale


def csv(frame, name="week.csv", **how):
    return File(name, frame.to_csv(index=False, **how).encode())


def value(data, user, item):
    return data.ratings.set_index(["user", "item"])["rating"][user, item]


@pytest.fixture(scope="module")
def first():
    return qviz.read(csv(FIRST, "first.csv"), **ROLES)


@pytest.mark.parametrize(
    "file",
    [csv(WEEK), csv(WEEK.rename(columns=str.upper).iloc[::-1, ::-1], sep=";"), csv(WEEK, header=False), csv(ALL)],
    ids=["alike", "other case and order", "no header", "whole export"],
)
def test_a_file_is_read_as_the_first_was(first, file, tmp_path):
    qviz.save(tmp_path / "work.qviz", first.with_edits(qviz.Edits().hide_tag("odd")))
    both = qviz.add_ratings(qviz.load(tmp_path / "work.qviz")[0], file)
    assert both.digest == qviz.read(csv(ALL), **ROLES).digest
    assert "added 4 ratings" in both.notes[-1]
    assert both.edits == qviz.Edits().hide_tag("odd")


def test_the_later_rating_stands_and_the_account_says_so(first):
    rows = FIRST[:3].copy()
    rows["verdict"] = [FIRST["verdict"][0], FIRST["verdict"][1] % 5 + 1, FIRST["verdict"][2] % 5 + 1]
    rows["when"] += [0, 10**6, -(10**6)]
    both = qviz.add_ratings(first, rows)
    assert both.values[:3].tolist() == [FIRST["verdict"][0], rows["verdict"][1], FIRST["verdict"][2]]
    assert "replaced 1; ignored 1 that the data already had; ignored 1 in favour" in both.notes[-1]


def test_a_file_on_another_scale_is_asked_about_and_can_be_converted(first):
    tens = ALL[-40:].assign(verdict=(ALL["verdict"][-40:] - 1) * 2.5)
    with pytest.raises(Question, match="ratings from 1 to 5") as asked:
        qviz.add_ratings(first, tens)
    answer = asked.value.answers["The file runs from 0 to 10: convert it"]
    assert qviz.add_ratings(first, tens, **answer).digest == qviz.read(ALL, **ROLES).digest
    out_of_ten = qviz.read(FIRST.assign(verdict=2 * FIRST["verdict"]), **ROLES)
    with pytest.raises(Question, match="reach only 5"):
        qviz.add_ratings(out_of_ten, ALL[-100:])
    assert qviz.add_ratings(first, WEEK.assign(verdict=3.5)).scale.step == 0.5


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (WEEK.drop(columns="verdict"), "no column of ratings"),
        (ALL.assign(who="x" + ALL["who"], what="x" + ALL["what"]), "None of the users and items"),
        (ALL.rename(columns={"who": "what", "what": "who"}), "look like the data's items"),
        (WEEK.assign(verdict="good"), "holds words"),
        ("work.qviz", "Only files or tables of ratings"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(first, file, reason):
    with pytest.raises(qviz.InputError, match=reason):
        qviz.add_ratings(first, file)


def test_words_keep_their_places():
    words = np.array(["awful", "poor", "fair", "fine", "superb"])
    worded = ALL.assign(verdict=words[ALL["verdict"].astype(int) - 1])
    both = qviz.add_ratings(qviz.read(worded[:-4], **ROLES, scale=list(words)), worded[-4:])
    assert both.digest == qviz.read(worded, **ROLES, scale=list(words)).digest


def events(count=900):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "user": rng.integers(0, 30, count),
            "item": rng.integers(100, 115, count),
            "event": rng.choice(["view", "cart", "purchase"], count, p=[0.7, 0.2, 0.1]),
            "time": 1_700_000_000 + np.arange(count),
        }
    )


def test_events_are_counted_once_however_the_exports_overlap():
    log = events()
    data = qviz.read(log[:500])
    for export in (log[400:700], log[400:700], log[700:701], log[100:800], log):
        data = qviz.add_ratings(data, export)
    weights = log["event"].map({"view": 1, "cart": 3, "purchase": 10})
    totals = weights.groupby([log["user"].astype(str), log["item"].astype(str)]).sum()
    assert data.ratings.set_index(["user", "item"])["rating"].to_dict() == totals.to_dict()


def test_counts_with_no_times_add_up_once_and_totals_replace():
    plays = events().groupby(["user", "item"]).size().reset_index(name="plays")
    user, item, before = plays.iloc[0].astype(str)
    data, week, other = qviz.read(plays), plays[:2].assign(plays=50), plays[:1].assign(plays=7)
    for file in (csv(week), csv(other), csv(week[::-1], "copy.csv")):
        data = qviz.add_ratings(data, file)
    assert value(data, user, item) == int(before) + 57
    assert "copy.csv, which was added before" in data.notes[-1]
    totals = plays.assign(plays=plays["plays"] + 60)
    assert qviz.add_ratings(data, totals).digest == qviz.read(totals).digest
    assert value(qviz.add_ratings(data, other.assign(plays=9), repeats="latest"), user, item) == 9


def test_a_single_file_of_purchases_gets_the_weight_of_purchases():
    log = events().drop(columns="time")
    files = [csv(rows.drop(columns="event"), f"{kind}s.csv") for kind, rows in log.groupby("event")]
    week = pd.DataFrame({"user": [0], "item": [999]})
    assert value(qviz.add_ratings(qviz.read(files), csv(week, "orders week 2.csv")), "0", "999") == 10
    with pytest.raises(Question, match="which kind"):
        qviz.add_ratings(qviz.read(files), csv(week))


def test_new_users_and_items_bring_their_names_tags_and_columns():
    ratings = tastes(60, 24).ratings
    items = pd.DataFrame({"item": ratings["item"].unique()}).sort_values("item", ignore_index=True)
    items = items.assign(title="Book " + items["item"], genres=["Crime|Drama", "Poetry"] * 12, pages=range(100, 124))
    users = pd.DataFrame({"user": ratings["user"].unique(), "income": np.arange(60) * 1000, "email": "a@example.org"})
    is_new = (ratings["user"] >= "u0058") | (ratings["item"] == "i0023")

    def files(*frames):
        return [csv(frame, f"{name}.csv") for frame, name in zip(frames, ("ratings", "items", "users"), strict=True)]

    kept = {"columns": ["pages", "income"]}
    first = qviz.read(files(ratings[~is_new], items[:-1], users[:-2]), **kept)
    both = qviz.add_ratings(first, files(ratings[is_new], items[-1:], users[-2:]))
    whole = qviz.read(files(ratings, items, users), **kept)
    for table in ("items", "users", "item_tags", "user_tags"):
        pd.testing.assert_frame_equal(getattr(both, table), getattr(whole, table))
    assert "with 2 new users and 1 new item" in both.notes[-1]


def test_numbered_rows_of_a_survey_are_new_people_unless_they_repeat():
    survey = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (40, 8)), columns=[f"Dish {n}" for n in "ABCDEFGH"])
    first, whole = qviz.read(survey[:-2]), qviz.read(survey)
    assert qviz.add_ratings(first, survey).digest == whole.digest
    assert qviz.add_ratings(qviz.add_ratings(first, survey[-2:]), survey[-2:]).digest == whole.digest


def test_swapped_data_and_data_that_does_not_say_how_it_was_read():
    ratings = tastes(60, 24).ratings
    swapped = qviz.add_ratings(qviz.read(ratings[:-4], swap=True), ratings[-4:])
    assert swapped.digest == qviz.read(ratings, swap=True).digest
    assert qviz.add_ratings(replace(qviz.read(ratings[:-8]), read_with=""), ratings[-8:]).ratings.equals(ratings)


@pytest.mark.parametrize("spelling", [str.upper, lambda code: code.lstrip("0")], ids=["case", "zeros"])
def test_ids_in_another_spelling_are_the_same_ids(spelling):
    def shop(rows, spell=str):
        orders = rows.assign(who=rows["who"].map(spell), what=("0" + rows["what"].str[1:]).map(spell))
        products = pd.DataFrame({"what": orders["what"].unique(), "tags": "sale"})
        return [csv(orders, "orders.csv"), csv(products, "products.csv")]

    rows = ALL.assign(what="i7" + ALL["what"].str[1:])
    both = qviz.add_ratings(qviz.read(shop(rows[:-4]), **ROLES), shop(rows[-30:], spelling))
    assert both.digest == qviz.read(shop(rows), **ROLES).digest
    assert any("in another spelling" in note for note in both.notes)


def test_where_case_tells_ids_apart_another_case_is_a_new_id():
    first = qviz.read(FIRST.replace({"what": {"i0001": "I0000"}}), **ROLES)
    assert qviz.add_ratings(first, WEEK[:1].assign(what="I0002")).n_items == first.n_items + 1


def test_a_survey_keeps_its_items_when_a_question_is_worded_otherwise():
    dishes, rng = ["soup", "stew", "pie", "rice", "tart"], np.random.default_rng(0)
    survey = pd.DataFrame(rng.integers(1, 6, (60, 5)), columns=[f"How much do you like our {dish}?" for dish in dishes])
    survey.insert(0, "respondent", [f"r{n}" for n in range(60)])
    later = survey[30:].assign(**{"How much do you like the cake?": rng.integers(1, 6, 30)})
    both = qviz.add_ratings(qviz.read(survey[:40]), later)
    assert set(both.items.index) == {*dishes, "the cake"} and len(both) == 60 * 5 + 30
