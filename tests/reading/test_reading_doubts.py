"""What is merged, what is asked, and what is refused."""

import dataclasses
import gzip
import io
import json
import zipfile

import pandas as pd
import pytest

from qviz.dataset import InputError, Scale
from qviz.reading import File, Options, Question, inspect, limits, read

HEADER = "user,item,rating\n"
STARS = HEADER + "".join(f"u{n % 6},i{n // 6},{n % 5 + 1}\n" for n in range(30))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_repeats(rated):
    assert rated(HEADER + "a,x,1\na,x,4\nb,x,5\n")["a", "x"] == 2.5
    assert rated(HEADER + "a,x,1\na,x,4\nb,x,5\n", repeats="max")["a", "x"] == 4
    assert rated("user,item,rating,date\na,x,1,13/02/2024\na,x,4,01/02/2024\nb,x,5,01/03/2024\n")["a", "x"] == 1


@pytest.mark.parametrize(
    ("text", "option", "cause"),
    [
        (STARS + "v,i0,99\n", "missing", '"99".*line 32'),
        (STARS + "v,i0,-1\n", "missing", '"-1"'),
        (STARS + "v,i0,five\n", "missing", '"five"'),
        ("user,item,rating,score\na,x,1,2\nb,x,3,4\n", "rating", '"rating", "score"'),
        ("user,item,taste,smell\na,x,1,2\nb,x,3,4\n", "rating", '"taste", "smell"'),
        ("user,item,rating,date\na,x,1,01/02/2024\nb,x,3,03/02/2024\n", "day_first", "01/02/2024"),
        ("user;item;plays\na;x;1.234\nb;x;12\n", "decimal", "1.234"),
    ],
)
def test_every_answer_to_a_question_settles_it(text, option, cause):
    file = File("r.csv", text.encode())
    with pytest.raises(Question, match=cause) as asked:
        read(file)
    question = asked.value
    assert question.option == option
    assert question.tables[0].preview[0][0] in ("a", "u0")
    for candidate in question.candidates:
        assert len(inspect(file, question.answered(Options(), candidate)).data) >= 2


def test_zero_is_a_rating_and_a_heap_is_pointed_out(read_text):
    text = STARS + "".join(f"z{n},i0,0\n" for n in range(30))
    assert read_text(text).scale == Scale("ratings", 0, 5, 1)
    assert any("50% of the ratings are 0" in note for note in read_text(text).notes)
    assert len(read_text(text, missing=[0])) == 30


def test_given_scales(read_text):
    assert read_text(STARS, scale=(0, 10)).scale == Scale("ratings", 0, 10, 1)
    assert read_text(STARS, scale="answers").scale.labels == ("1", "2", "3", "4", "5")
    assert list(read_text(HEADER + "a,x,hot\nb,x,cold\n", scale=["cold", "mild", "hot"]).values) == [2, 0]
    with pytest.raises(Question, match="outside"):
        read_text(STARS, scale=(1, 4))


def test_minimum_counts_hold_together(rated):
    text = HEADER + "a,x,1\na,y,2\nb,x,3\nb,y,4\nc,y,5\nc,z,1\n"
    assert len(rated(text, min_user_ratings=2, min_item_ratings=2)) == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (HEADER, "no rows"),
        (bytes(range(256)) * 4, "not text"),
        ("user\na\nb\n", "single column"),
        (HEADER + 'a,x,1\nb,"cut', "line 3"),
        (HEADER + "a,x,1\nb,Salt, pepper,2\nc,x,3\n", "line 3"),
        (HEADER + "1.2E+18,x,1\nb,x,2\n", "rounded"),
        (STARS + "v,i0,03-May\n", "03-May"),
        (HEADER + "a,x,4/5\nb,x,8/10\n", "mixes scales"),
        (HEADER + "a,x,\n", "empty or missing"),
        ('{"user":"a","item":"x"}\n{"user":"b","it', "line 2"),
        (zipped({"r.csv": STARS})[:-30], "cut short"),
        (gzip.compress(STARS.encode())[:-9], "cut short"),
        (zipped({}), "no table"),
        (zipped({"xl/workbook.xml": "<"}), "workbook"),
        (b"PAR1 and no more", "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 17 else "",
)
def test_unusable_files_name_the_cause(read_text, content, cause):
    with pytest.raises(InputError, match=cause):
        read_text(content)


def test_degenerate_files_read(read_text):
    assert read_text(HEADER + "a,x,1\na,y,2\n").n_users == 1
    assert read_text(HEADER + "a,x,1\nb,x,2\n").n_items == 1
    assert read_text(HEADER + "a,x,4\nb,y,4\n").scale == Scale("counts", 4, 4)
    assert any("short row" in note and "line 32" in note for note in read_text(STARS + "v,i").notes)


def test_a_damaged_part_is_not_passed_over(read_text):
    files = {"jan.csv": STARS, "feb.csv": HEADER + 'a,"x'}
    with pytest.raises(Question, match=r"feb\.csv"):
        read_text(files)
    assert len(read_text(files, ignore=["feb.csv"])) == 30


@pytest.mark.parametrize(
    "options",
    [{"usr": "a"}, {"user": "nobody"}, {"scale": (5, 1)}, {"repeats": "first"}, {"encoding": "klingon"},
     {"tags": ["absent"]}, {"tables": ["absent"]}, {"header": 99}, {"min_user_ratings": 99}],
)  # fmt: skip
def test_bad_options(read_text, options):
    with pytest.raises(InputError):
        read_text(STARS, **options)


def test_resolved_options_survive_json_and_give_the_same_data():
    files = [File("r.csv", STARS.encode()), File("items.csv", b"item,name,genres\ni0,One,A|B\ni1,Two,B\n")]
    reading = inspect(files)
    restored = Options(**json.loads(json.dumps(dataclasses.asdict(reading.options))))
    assert restored == reading.options
    assert inspect(files, restored).data.digest == reading.data.digest
    assert [table.role for table in reading.tables] == ["ratings", "items"]


@pytest.mark.parametrize(
    ("limit", "source"),
    [
        ("MAX_INPUT_BYTES", File("r.csv", STARS.encode())),
        ("MAX_UNPACKED_BYTES", File("r.zip", zipped({"r.csv": STARS}))),
        ("MAX_UNPACKED_BYTES", File("r.xlsx", zipped({"xl/workbook.xml": STARS}))),
        ("MAX_UNPACKED_BYTES", File("r.gz", gzip.compress(STARS.encode()))),
        ("MAX_RATINGS", File("r.csv", STARS.encode())),
        ("MAX_RATINGS", pd.read_csv(io.StringIO(STARS))),
        ("MAX_RATINGS", File("r.parquet", pd.read_csv(io.StringIO(STARS)).to_parquet())),
        ("MAX_RATINGS", File("wide.csv", b"id,a,b,c,d\n1,1,2,3,4\n2,1,2,3,4\n3,4,3,2,1\n")),
    ],
)
def test_limits(monkeypatch, limit, source):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(limits.TooLarge, match="limit"):
        read(source)


@pytest.mark.parametrize("values", [(0, 50, 100), (-1, 1), (0, 1, 2), (-10, 8, 9.5, 10), (1, 2, 5)])
def test_sparse_scales_raise_no_doubt(read_text, values):
    text = HEADER + "".join(f"u{n},x,{value}\n" for n, value in enumerate(values * 15))
    scale = read_text(text).scale
    assert (scale.kind, scale.low, scale.high) == ("ratings", values[0], values[-1])
