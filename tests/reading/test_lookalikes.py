"""Tables and columns that resemble the items, their key or their names, and are something else."""

import numpy as np
import pandas as pd
import pytest

from qviz.dataset import InputError
from qviz.reading import File, Options, Question, inspect, read
from tests.reading.test_exports import ITEMS, NAMES, USERS, VALUES, csv, each, grid, some

IDS = np.arange(12) + 1
SHUFFLED = np.roll(IDS, 5)
NAMED = dict(zip(map(str, IDS), NAMES, strict=True))
REVIEWS = csv({"customer_id": USERS + 1, "product_id": ITEMS + 1, "rating": VALUES}, "reviews.csv")
PRODUCTS = csv({"id": IDS, "name": NAMES, "category_id": IDS % 3 + 1}, "products.csv")
SIDE_TABLES = {
    "inventory.csv": {"id": IDS, "product_id": SHUFFLED, "stock": IDS * 7},
    "addresses.csv": {"id": range(1, 26), "customer_id": range(25, 0, -1), "country": some("FR", "DE", n=25)},
    "product_categories.csv": {"id": [1, 2, 3], "name": ["Home", "Wear", "Desk"]},
    "product_images.csv": {"id": IDS, "product_id": SHUFFLED, "name": each("{}.jpg", IDS)},
    "product_variants.csv": {"id": range(1, 25), "product_id": np.repeat(IDS, 2), "title": ["S", "M"] * 12},
}


def names_of(data):
    return data.items["name"].to_dict()


def answer(source, words):
    """The reading after the one answer that has these words."""
    with pytest.raises(Question) as asked:
        read(source)
    (candidate,) = [candidate for candidate in asked.value.candidates if words in candidate]
    return inspect(source, asked.value.answered(Options(), candidate))


def survey(*questions):
    return csv({"Respondent": each("r{}", range(25))} | {k: v for part in questions for k, v in part.items()})


def others(*titles):
    return {title: np.roll(some(1, 2, 3, 4, 5, n=25), shift) for shift, title in enumerate(titles)}


@pytest.mark.parametrize("name", SIDE_TABLES)
def test_the_catalogue_names_the_items_whatever_stands_beside_it(name):
    files = [REVIEWS, csv(SIDE_TABLES[name], name), PRODUCTS]
    reading = inspect(files)
    assert names_of(reading.data) == NAMED
    assert inspect(files, reading.options).data.digest == reading.data.digest


def test_a_list_of_categories_names_the_tags():
    data = read([REVIEWS, csv(SIDE_TABLES["product_categories.csv"], "product_categories.csv"), PRODUCTS])
    assert set(data.item_tags["tag"]) == {"Home", "Wear", "Desk"}


def test_variants_do_not_name_an_item_that_the_catalogue_lacks():
    catalogue = csv({"id": IDS[:-1], "name": NAMES[:-1]}, "products.csv")
    data = read([REVIEWS, csv(SIDE_TABLES["product_variants.csv"], "product_variants.csv"), catalogue])
    assert names_of(data) == NAMED | {"12": "12"}
    assert any('no names from "title" of product_variants.csv' in note for note in data.notes)


def test_customers_do_not_join_through_the_id_of_their_addresses():
    customers = csv({"id": range(1, 26), "gender": ["F"] * 10 + ["M"] * 15}, "customers.csv")
    tags = read([REVIEWS, csv(SIDE_TABLES["addresses.csv"], "addresses.csv"), customers]).user_tags
    assert set(tags["user"][tags["tag"] == "Gender: F"]) == set(map(str, range(1, 11)))


def test_a_catalogue_with_an_author_for_each_book_describes_the_books():
    reviews = csv({"user_id": USERS + 1, "book_id": ITEMS + 1, "stars": VALUES}, "reviews.csv")
    assert names_of(read([reviews, csv({"id": IDS, "title": NAMES, "author_id": SHUFFLED}, "books.csv")])) == NAMED


@pytest.mark.parametrize("second", [SHUFFLED, np.where(IDS < 10, SHUFFLED, IDS * 37)])
def test_a_route_through_links_is_offered_where_small_ids_overlap(second):
    files = [
        csv({"userId": USERS, "movieId": ITEMS + 1, "rating": VALUES}, "ratings.csv"),
        csv({"movieId": IDS, "tmdbId": second}, "links.csv"),
        csv({"id": second, "title": NAMES}, "movies_metadata.csv"),
    ]
    reading = answer(files, "links.csv")
    assert names_of(reading.data) == names_of(inspect(files, reading.options).data) == NAMED
    assert names_of(read(files, item_key={"movies_metadata.csv": "id"}))["8"] == NAMES[0]


def test_a_given_key_that_joins_nothing_is_refused():
    with pytest.raises(InputError, match="holds none of the rated items"):
        read([REVIEWS, PRODUCTS], item_key={"products.csv": "id = nothing"})


@pytest.mark.parametrize(
    ("pattern", "beside"),
    [("Rate each - {name}", ["Rank - Speed", "Rank - Look", "Rank - Size"]), ("Q1_{n}", ["Q2", "Q3_1", "Q3_2"])],
)
def test_questions_beside_a_grid_are_named_and_are_no_items(pattern, beside):
    data = read(survey(grid(pattern), others(*beside)))
    assert (data.n_items, len(data)) == (12, len(VALUES))
    assert all(title in data.notes[0] for title in beside)


def test_an_upper_header_row_marks_the_grid():
    upper = ",".join(["Respondent ID", "I like", *[""] * 11, "Staff were friendly"])
    data = read(csv({"": range(100, 125)} | grid("{name}") | others("Response"), before=upper + "\n"))
    assert set(data.items["name"]) == set(NAMES)


def test_two_large_grids_are_asked_about():
    file = survey(grid("Rate [{name}]"), others(*each("How important is [aspect {}]", range(8))))
    assert set(answer(file, "Rate").data.items["name"]) == set(NAMES)
    assert answer(file, "All").data.n_items == 20


def test_a_few_titles_that_open_alike_are_no_grid():
    assert read(survey(grid("{name}"), others("Saga - One", "Saga - Two", "Saga - Three"))).n_items == 15


def test_a_count_of_each_rows_ratings_is_no_item():
    cells = np.full((25, 12), 99.0)
    cells[USERS, ITEMS] = VALUES * 3.7 - 10
    data = read(csv(np.c_[(cells != 99).sum(axis=1), cells], header=False), missing=[99])
    assert (data.n_items, len(data)) == (12, len(VALUES))


def test_an_id_with_several_names_is_asked_about():
    file = csv({"user_id": USERS, "artist_id": ITEMS % 4, "track_name": NAMES[ITEMS], "plays": VALUES})
    assert set(answer(file, "track_name").data.items["name"]) == set(NAMES)


def test_a_billing_address_is_the_user():
    columns = {"Order Number": USERS * 2 + ITEMS % 2, "Email (Billing)": each("a{}@example.com", USERS)}
    assert read(csv(columns | {"SKU": each("s{}", ITEMS), "Quantity": VALUES})).n_users == 25


def test_a_file_in_blocks_is_refused_for_that_reason():
    with pytest.raises(InputError, match='in blocks: a line such as "1:"'):
        read(File("ratings.txt", b"1:\n7,3,2005-09-06\n8,5,2005-05-13\n2:\n7,4,2005-10-19\n9,4,2005-12-26\n"))


def test_customers_with_one_order_each_get_a_note():
    orders = pd.Series(USERS * 2 + ITEMS % 2)
    customers = each("c{}", orders.unique())
    files = [
        csv({"order_id": orders, "product_id": each("p{}", ITEMS), "quantity": VALUES}, "order_items.csv"),
        csv({"order_id": orders.unique(), "customer_id": customers}, "orders.csv"),
        csv({"customer_id": customers, "customer_unique_id": each("u{}", orders.unique() // 2)}, "customers.csv"),
    ]
    assert any("single order" in note and "customer_unique_id" in note for note in read(files).notes)


def test_a_choice_that_leaves_no_column_for_the_other_side_is_named_as_the_cause():
    ratings = pd.DataFrame({"userId": [1, 1, 2, 2] * 10, "movieId": [7, 8, 9, 7] * 10, "rating": [1, 3, 4, 5] * 10})
    with pytest.raises(InputError, match='With "movieId" as the user'):
        read(ratings, user="movieId")
