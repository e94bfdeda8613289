"""Small made-up files, each in the shape of a real one that is easy to misread."""

import warnings
from pathlib import Path

import pandas as pd
import pytest

import qviz
from qviz.dataset import InputError
from qviz.models.preferences import liked
from qviz.reading import File, Question, inspect, read
from tests.reading.answering import right_or_asked

CASES = Path(__file__).with_name("cases")


def shape(data):
    return data.n_users, data.n_items, len(data)


def tags_of(data, item):
    return set(data.item_tags["tag"][data.item_tags["item"] == item])


@pytest.mark.parametrize("case", sorted({path.name for path in CASES.glob("[a-z]*")} - {"one-persons-export"}))
def test_the_resolved_options_give_the_same_data(case):
    try:
        reading = inspect(CASES / case)
    except Question as question:
        reading = inspect(CASES / case, question.answered(qviz.reading.Options(), question.candidates[1]))
    assert inspect(CASES / case, reading.options).data.digest == reading.data.digest


def test_a_catalogue_is_not_the_ratings():
    assert shape(read(CASES / "catalogue-as-ratings")) == (9, 9, 36)
    with pytest.raises(InputError, match="describes items"):
        read(CASES / "catalogue-as-ratings" / "show_info.csv")


def test_the_key_is_the_column_that_covers_the_rated_ids():
    assert read(CASES / "same-name-wrong-key").items["name"]["1"] == "Amber Road"
    assert read(CASES / "same-name-wrong-key", item_key="book_id").items["name"]["1"] == "Dry Season"


@pytest.mark.parametrize("options", [{}, {"tags": ["tag_id"]}, {"item_tables": ["books.csv", "book_tags.csv"]}])
def test_tags_join_through_a_second_id(options):
    data = read(CASES / "tags-through-second-id", **options)
    assert (len(data.item_tags), tags_of(data, "1")) == (18, {"fantasy", "classic"})


def test_chance_overlap_joins_nothing_unasked():
    with pytest.raises(Question, match="may be chance"):
        read(CASES / "tags-through-second-id", ignore=["books.csv"])


def test_typed_headers():
    data = read(CASES / "recbole-typed-headers")
    assert (shape(data), data.item_tags["tag"].nunique()) == ((9, 9, 36), 3)
    assert "Gender: F" in set(data.user_tags["tag"])


def test_a_label_of_zero_is_a_dislike():
    data = read(CASES / "zero-one-label")
    assert (len(data), liked(data.values, data.scale).sum()) == (36, 18)


def test_shop_orders():
    data = read(CASES / "shopify-orders")
    assert (shape(data), data.scale.kind, data.values.sum()) == ((6, 7, 30), "counts", 60)
    assert (data.users.index[0], data.items["name"].iloc[0]) == ("c0@example.com", "Amber Road Mug")
    assert read(CASES / "shopify-employee", item="Lineitem name", rating=False).n_users == 6


def test_one_persons_export():
    with pytest.raises(InputError, match="no column of users, so it is one person's"):
        read(CASES / "one-persons-export")


def test_a_purchase_flag_is_not_an_hour_of_play():
    right_or_asked(CASES / "purchase-and-play", lambda data: data.values.sum() == pytest.approx(1316.3))


def test_a_survey_with_two_header_rows():
    data = read(CASES / "survey-two-headers")
    assert (shape(data), data.scale.kind, len(data.scale.labels)) == ((20, 4, 80), "ratings", 5)
    assert list(data.items.index) == ["Amber Road", "Blue Harbour", "Cold Orchard", "Dry Season"]
    assert list(data.values[:4]) == [0, 1, 2, 3]
    spaced = (CASES / "survey-two-headers" / "survey.csv").read_bytes().replace(b"\n", b"\n\n")
    assert read(File("survey.csv", spaced)).digest == data.digest


def test_a_question_above_many_columns_is_no_title(rated):
    header = "Respondent ID,Rate these" + "," * 9 + "Gender\n," + ",".join("abcdefghi") + ",Response\n"
    found = rated(header + "".join(f"{70 + n}," + "1,2,3," * 3 + "F\n" for n in range(8)))
    assert (len(found), found["70", "b"]) == (72, 2)


def test_a_title_of_two_cells_and_a_stray_cell():
    assert shape(read(CASES / "two-cell-title")) == (4, 24, 48)
    data = read(CASES / "stray-cell")
    assert (shape(data), data.scale.kind) == ((9, 9, 36), "counts")


def test_a_word_keeps_its_rung(read_text):
    data = read(CASES / "only-likes")
    assert liked(data.values, data.scale).all()
    for words, rungs in (("hate dislike", [0, 1]), ("like love", [3, 4]), ("agree disagree", [3, 1])):
        text = "user,item,rating\n" + "".join(f"a,i{n},{word}\n" for n, word in enumerate(words.split()))
        assert (list(read_text(text).values), read_text(text).scale.high) == (rungs, 4)


def test_ids_that_became_floats_are_known():
    frame = pd.read_csv(CASES / "float-ids" / "ratings.csv").astype(float)
    model = qviz.fit(read(frame), goal="rating")
    with warnings.catch_warnings(action="error"):
        assert (model.predict(frame["user"], frame["item"]) == model.predict(*frame.astype(int).to_numpy().T[:2])).all()
        assert set(model.fallbacks(frame["user"], frame["item"])) == {""}
        for same in (101.0, "101.0", " 101"):
            assert model.recommend([same], n=9).equals(model.recommend([101], n=9))
        assert model.recommend_new({11: 5, 12.0: 1}).equals(model.recommend_new({"11": 5, "12": 1}))
    with pytest.warns(UserWarning, match="2 of 3 users are not in the data, such as 'u101'"):
        model.predict(["u101", "u102", 103], 12)
    assert list(read(CASES / "float-ids" / "point-zero.csv").users.index[:2]) == ["1", "2"]


def test_ids_that_look_like_dates_stay_as_written():
    assert read(CASES / "date-like-ids").items.index[0] == "2024-01-01"


def test_encodings():
    data = read(CASES / "encodings" / "utf8.csv")
    assert {"5µm", "CO₂"} <= set(data.items.index)
    assert not any("encoding" in note for note in data.notes)
    data = read(CASES / "encodings" / "windows.csv")
    assert "Maçã" in data.items.index
    assert any("Windows-1252" in note and "Camarão" in note for note in data.notes)
    assert any("Utf-16" in note for note in read(File("r.txt", "user\titem\na\tx\n".encode("utf-16"))).notes)


def test_workbooks():
    data = read(CASES / "hidden-sheet")
    assert data.values.mean() == pytest.approx(4.71, abs=0.005)
    assert any("hidden" in note for note in data.notes)
    assert read(CASES / "hidden-sheet", tables=["old"]).values.mean() < 2
    assert len(read(CASES / "far-formatted-cell")) == 24


def test_ids_that_pandas_stored_as_an_index():
    assert list(read(CASES / "parquet-index").items["name"][:2]) == ["Amber Road", "Blue Harbour"]
