"""Made-up files in the shapes of common exports read with no options, or ask."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from qviz.reading import File, Options, Question, inspect, read

ROWS = [("a", "x", 5), ("a", "y", 3), ("b", "x", 1), ("b", "z", 4), ("c", "y", 2)]
EXPECTED = {(user, item): rating for user, item, rating in ROWS}


def lines(header, row):
    return header + "".join(row.format(u=u, i=i, r=r, n=n) + "\n" for n, (u, i, r) in enumerate(ROWS, 1))


def tags(frame):
    return sorted(map(tuple, frame.to_numpy()))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "Id,ProductId,UserId,ProfileName,HelpfulnessNumerator,Score,Time,Text\n",
            "{n},{i},{u},N{n},{n},{r},130386240{n},ok",
        ),
        (
            "customer_id\treview_id\tproduct_id\tproduct_parent\tproduct_title\tstar_rating\ttotal_votes\n",
            '{u}\tR{n}\t{i}\t7\t"Big" {i}\t{r}\t{n}',
        ),
        ("rating,title,text,asin,parent_asin,user_id,helpful_vote\n", "{r},Great {n},fine,{i},P{i},{u},0"),
        ("review_id,user_id,business_id,stars,useful,funny,date\n", "r{n},{u},{i},{r},0,{n},2018-07-0{n} 22:09:11"),
        ("user_id,book_id,is_read,rating,average_rating\n", "{u},{i},1,{r},3.{n}"),
        ('"User-ID";"ISBN";"Book-Rating"\n', '"{u}";"{i}";"{r}"'),
        ("review_profilename,beer_name,review_overall,review_aroma,beer_abv\n", "{u},{i},{r},{n},5.{n}"),
        (",userid,itemid,ratings\n", "{n},{u},{i},{r}"),
        ("Id,Title,User_id,review/score\n", "{i},Book {i},{u},{r}"),
        ("user,item,rating\n", "{u},{i}\u00a0,{r}"),
        ("who,what,how much\n", "{u},{i},{r}"),
        ("Name,Restaurant,Rating (1-5),Comment\n", "{u},{i},{r} stars,nice {n}"),
        ("Email,Product,Rating\n", "{u},{i},{r}/5"),
        ("", "{u}\t2009-05-0{n}T23:08:57Z\t{i}\t{r}"),
        ("", "{u} {i}   {r}"),
        ("", "{u},{i},{r}.0,136581120{n}"),
        ("", '{u},"{i}",play,{r},0'),
        (
            "",
            '{{"reviewerID":"{u}","asin":"{i}","reviewerName":"N","helpful":[0,{n}],"overall":{r}.0,'
            '"reviewTime":"01 2, 2014","unixReviewTime":138862080{n}}}',
        ),
        ("", '{{"user":{{"id":"{u}","name":"N"}},"item":{{"id":"{i}"}},"rating":"{r}"}}'),
        ("Ratings, exported today\n\nuser;item;rating;;\n", "{u};{i};{r},0;;"),
        ("Report:,Sales\nMade,today\n\nwho,what,points\n", "{u},{i},{r}"),
        ("", "{u} {i} {r},0"),
        ("sep=|\nuser|item|rating\n", "{u}|{i}|{r}"),
        ("user, item, rating\n", '{u}, "{i}", {r}'),
    ],
)
def test_long_exports(rated, header, row):
    assert rated(lines(header, row)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "\tx\ty\tz\na\t5\t3\nb\t1\t\t4\nc\t\t2\n",
        "Name,Age,x,y,z,Total\na,31,5,3,,8\nb,45,1,N/A,4,5\nc,22,,2,,2\nAverage,33,3,2.5,4,5\n",
        "movie,a,b,c\nx,5,1,\ny,3,,2\nz,,4,\n",
        "Timestamp,Name,Rate these [x],Rate these [y],Rate these [z]\n"
        "2024/01/05 10:00,a,5,3,\n2024/01/06 10:00,b,1,,4\n2024/01/07 10:00,c,,2,\n",
        json.dumps({"a": {"x": 5, "y": 3}, "b": {"x": 1, "z": 4}, "c": {"y": 2}}),
        json.dumps({"data": [dict(zip(("user", "item", "rating"), row, strict=True)) for row in ROWS]}),
        pd.DataFrame(ROWS, columns=["user", "item", "rating"]).to_json(),
    ],
)
def test_wide_and_nested(rated, text):
    assert rated(text) == EXPECTED


def test_the_posts_example(rated):
    found = rated("\tItem1\tItem2\tItem3\nUser1\t0.3\t0.6\t0.9\nUser2\t\t0.1\t0.4\nUser3\t\t\t0.7\n")
    assert len(found) == 6
    assert found["User2", "Item2"] == 0.1


def test_items_named_like_columns(rated):
    assert rated("Person,Beer,Wine,Tea\na,1,2,3\nb,4,5,\n")["b", "Wine"] == 5


def test_survey_in_words(read_text):
    data = read_text(
        "Gender,Do you like tea?,Do you like jam?,Do you like rye?\n"
        "F,Like,Dislike,love\nM,like,Neutral,\nF,Dislike,Like,Like\nM,Love,,Dislike\n"
    )
    assert list(data.items.index) == ["jam", "rye", "tea"]
    assert data.scale.labels == ("hate", "Dislike", "Neutral", "Like", "Love")
    assert list(data.values[:3]) == [1, 4, 3]
    assert ("1", "Gender: F") in tags(data.user_tags)


def test_unordered_answers(read_text):
    data = read_text("id,sky,sea,leaf\n1,blue,green,green\n2,grey,blue,red\n3,blue,blue,green\n")
    assert (data.scale.kind, len(data)) == ("answers", 9)
    assert data.scale.labels[int(data.values[0])] == "green"


def test_headerless_matrix_with_99_and_a_column_off_the_scale():
    rng = np.random.default_rng(0)
    cells = np.where(rng.random((40, 60)) < 0.4, 99, rng.uniform(-10, 10, (40, 60)).round(2))
    file = File("m.csv", pd.DataFrame(np.c_[(cells != 99).sum(1), cells]).to_csv(index=False, header=False).encode())
    with pytest.raises(Question, match="99") as asked:
        read(file)
    data = inspect(file, asked.value.answered(Options(), asked.value.candidates[0])).data
    assert (data.n_users, data.n_items, len(data)) == (40, 60, (cells != 99).sum())


def test_retail_orders(read_text):
    data = read_text(
        "InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country\n"
        "1,85A,MUG,6,12/13/2010 8:26,2.55,17,France\n2,85A,MUG,4,12/14/2010 8:26,2.55,17,France\n"
        "C3,85A,MUG,-1,12/15/2010 8:26,2.55,17,France\n4,71,LAMP,2,12/15/2010 9:00,3.39,,France\n"
        "5,71,LAMP,1,12/16/2010 9:00,3.39,18,Spain\n"
    )
    assert (data.scale.kind, list(data.values), list(data.items["name"])) == ("counts", [9, 1], ["LAMP", "MUG"])
    assert tags(data.user_tags) == [("17", "Country: France"), ("18", "Country: Spain")]
    assert any("no user" in note and "line 5" in note for note in data.notes)


def test_rows_without_a_rating_count_once(rated):
    assert rated("order_id,customer,product,price\n1,a,x,9.5\n2,a,x,9.5\n3,b,y,2\n") == {("a", "x"): 2, ("b", "y"): 1}


def test_side_tables(read_text):
    data = read_text(
        {
            "review.csv": lines("user_id,business_id,stars\n", "{u},{i},{r}"),
            "tip.csv": "user_id,business_id,text,compliment_count\na,x,go,0\na,y,stay,1\n",
            "business.csv": "business_id,name,stars,categories\n"
            'x,Inn,4,"Bars, Food"\ny,Inn,3,food\nz,"A \\"B\\"",2,\nq,Q,1,\n',
            "people.csv": "id,name,age,zip\na,A,17,01234\nb,B,30,01234\nc,C,,01234\n",
        }
    )
    assert list(data.items["name"]) == ["Inn", "Inn", 'A "B"']
    assert tags(data.item_tags) == [("x", "Bars"), ("x", "Food"), ("y", "Food")]
    assert tags(data.user_tags) == [("a", "Age: under 18"), ("b", "Age: 25–34")]
    assert any("1 item of business.csv with no ratings" in note for note in data.notes)


@pytest.mark.parametrize(
    "side",
    [
        {"items.csv": "item,Hot,Sweet,unknown\nx,1,1,0\ny,0,1,0\nz,0,0,1\n"},
        {"items.csv": "item,genres\nx,\"['Hot', 'Sweet']\"\ny,['Sweet']\nz,[]\n"},
        {"items.json": '[{"item":"x","tags":["Hot","Sweet"]},{"item":"y","tags":["Sweet"]}]'},
        {"tags.csv": "item,tag\nx,Hot\nx,Sweet\ny,Sweet\n"},
        {"links.csv": "item,tag_id\nx,1\nx,2\ny,2\n", "tags.csv": "id,name\n1,Hot\n2,Sweet\n"},
        {
            "scores.csv": "item,tagId,relevance\nx,1,0.9\nx,2,0.7\ny,1,0.1\ny,2,0.6\n",
            "t.csv": "tagId,tag\n1,Hot\n2,Sweet\n",
        },
    ],
)
def test_forms_of_tags(read_text, side):
    data = read_text({"r.csv": lines("user,item,rating\n", "{u},{i},{r}")} | side)
    assert tags(data.item_tags) == [("x", "Hot"), ("x", "Sweet"), ("y", "Sweet")]


def test_applied_tags_keep_votes(read_text):
    files = {"r.csv": lines("user,item,rating\n", "{u},{i},{r}"), "t.csv": "user,item,tag\na,x,fun\nb,x,Fun\nb,x,fun\n"}
    assert tags(read_text(files).item_tags) == [("x", "fun", 2)]
    given = pd.DataFrame({"item": ["y"], "tag": ["Mine"]})
    assert tags(read_text(files, item_tags=given).item_tags) == [("y", "Mine")]


def test_parts_add_up_and_copies_do_not(rated):
    january, february = "user,item,plays\na,x,2\nb,y,1\n", "item,user,plays\nx,a,2\nz,b,5\n"
    found = rated({"jan.csv": january, "feb.csv": february, "jan copy.csv": january})
    assert found == {("a", "x"): 4, ("b", "y"): 1, ("b", "z"): 5}


def test_a_trust_network_is_not_more_ratings(rated):
    assert len(rated({"ratings.txt": "1 7 4\n1 8 2\n2 7 3\n", "trust.txt": "1 2 1\n1 3 1\n2 1 1\n"})) == 3


def test_documents(read_text, rated):
    texts = {"one.txt": "The cat sat with another cat today.", "two.txt": "A dog barked, and the cat ran."}
    assert rated(texts)["one.txt", "cat"] == 2
    assert list(read_text(texts, swap=True).items.index) == ["one.txt", "two.txt"]
    assert rated("id,body\n7,red red fox\n8,blue fox\n", text="body")["7", "red"] == 2


def test_a_survey_tools_extra_header_rows(rated):
    header = "Progress,ResponseId,Q1_1,Q1_2\nProgress,Response ID,Rate - Tea,Rate - Jam\n"
    found = rated(header + "".join(f"100,R_{n},{n},{6 - n}\n" for n in range(1, 6)))
    assert (len(found), found["R_1", "Jam"]) == (10, 5)


def test_ids_that_pandas_wrote_as_floats_still_join(read_text):
    data = read_text({"r.csv": "user,item_id,rating\na,7.0,1\nb,8.0,2\n", "i.csv": "item_id,name\n7,Tea\n8,Jam\n"})
    assert data.items["name"].to_dict() == {"7": "Tea", "8": "Jam"}


def test_merged_cells_belong_to_each_row(rated):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in [("user", "item", "rating"), *ROWS]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.create_sheet("Notes").append(["Exported for the meeting"])
    book.save(buffer)
    assert rated({"r.xlsx": buffer.getvalue()}) == EXPECTED


def test_overlapping_exports_count_each_event_once(rated):
    header, shared = "user,item,plays,date\n", "a,x,2,2024-01-31\n"
    files = {"jan.csv": header + "a,x,1,2024-01-05\n" + shared, "feb.csv": header + shared + "a,x,4,2024-02-09\n"}
    assert rated(files) == {("a", "x"): 7}
