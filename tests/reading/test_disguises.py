"""However a table's columns are renamed and reordered, and whatever joins it, the result is right or a question."""

import numpy as np
import pandas as pd
import pytest

from qviz.reading import File
from tests.reading.answering import right_or_asked

NAMES = {
    "user": ["user_id", "UserID", "customer", "reviewer_name", "Email", "members", "who", "Käufer", "c7"],
    "item": ["item_id", "book_id", "product", "SKU", "Title", "movies", "what", "Ware", "zz", "thing_id"],
    "rating": ["rating", "Stars", "score", "feedback", "value", "Urteil", "q"],
    "event": ["event", "action_type", "behaviour", "Schritt"],
    "label": ["label", "liked", "y", "is_good"],
}
WEIGHTS = {"view": 1, "add_to_cart": 3, "purchase": 10}


def csv(name, columns, rng):
    frame = pd.DataFrame(columns)
    return File(name, frame.iloc[:, rng.permutation(frame.shape[1])].to_csv(index=False).encode())


def ids(rng, count, letter):
    style = rng.integers(3)
    numbers = np.arange(1, count + 1) if style < 2 else rng.choice(90_000, count, replace=False) + 1
    return np.array([f"{letter if style == 1 else ''}{number}" for number in numbers])


def some_of(rng, options, share):
    return {name: value for name, value in options.items() if rng.random() < share}


def disguised(seed):
    """The files, the true value of each pair, and each item's true name and tag if a table gives them."""
    rng = np.random.default_rng(seed)
    user_ids, item_ids = ids(rng, rng.integers(15, 40), "u"), ids(rng, rng.integers(14, 40), "p")
    users, items = np.nonzero(rng.random((len(user_ids), len(item_ids))) < 0.35)
    n, called = len(users), {role: rng.choice(options) for role, options in NAMES.items()}
    kind = rng.choice(["rating", "rating", "event", "label", "none"])
    values = {"rating": rng.integers(1, 6, n), "event": rng.choice(list(WEIGHTS), n), "label": rng.integers(0, 2, n)}
    columns = {called["user"]: user_ids[users], called["item"]: item_ids[items]}
    if kind != "none":
        columns[called[kind]] = values[kind]
    truth = [WEIGHTS[step] for step in values[kind]] if kind == "event" else values.get(kind, np.ones(n))
    extras = {
        "id": np.arange(n) + 1,
        "account_id": rng.permutation(n) + 500,  # named as a user, but never the same twice
        "Employee": np.where(rng.random(n) < 0.2, "Till One", ""),
        "author": [f"Writer {item % 5}" for item in items],
        "price": (items * 1.37 + 2).round(2),
        "views": items * 11 + 3,  # the item's own total
        "average rating": (3 + items / 50).round(2),
        "country": np.array(["Chile", "Ghana", "Nepal"])[users % 3],
        "comment": [f"Remark {row}" for row in range(n)],
        "timestamp": 1_700_000_000 + rng.integers(10**6, size=n),
        "x1": users % 4,
    }
    columns |= some_of(rng, extras, 0.25)
    files = [csv(rng.choice(["ratings.csv", "export.csv", "data.csv"]), columns, rng)]
    names = tags = None
    if rng.random() < 0.7:
        listed = rng.permutation(np.append(item_ids, ["9001", "9002"]))
        second = rng.choice(300, len(listed), replace=False) + 1  # overlaps with small ids by chance
        key = rng.choice([called["item"], "id", "ref"])
        decoy = "catalogue_no" if key == called["item"] or rng.random() < 0.5 else f"{called['item']} id"
        catalogue = {key: listed, "name": [f"Name of {item}" for item in listed], decoy: second}
        catalogue |= some_of(rng, {"rating": rng.uniform(1, 5, len(listed)).round(2), "fans": second * 7}, 0.5)
        files.append(csv(rng.choice(["items.csv", "info.csv", "catalog.csv"]), catalogue, rng))
        names = {item: f"Name of {item}" for item in item_ids[items]}
        if rng.random() < 0.5:
            genres = rng.choice(["Crime", "Poetry", "Travel"], len(listed))
            files.append(csv("shelves.csv", {decoy: second, "genre": genres}, rng))
            tags = set(zip(listed, genres, strict=True))
            names = {item: f"Name of {item}" for item in listed}  # with a tag, an unrated item is kept
    others = {
        "stores.csv": {"store_id": range(1, 60), "name": [f"Store {number}" for number in range(59)]},
        "people.csv": {called["user"]: user_ids, "age": rng.integers(18, 80, len(user_ids))},
        "friends.csv": {"user_id": rng.choice(user_ids, 80), "friend_id": rng.choice(user_ids, 80)},
    }
    files += [csv(name, table, rng) for name, table in some_of(rng, others, 0.25).items()]
    pairs = dict(zip(zip(user_ids[users], item_ids[items], strict=True), truth, strict=True))
    return [files[number] for number in rng.permutation(len(files))], pairs, names, tags


@pytest.mark.parametrize("seed", range(40))
def test_a_disguised_table_is_read_rightly_or_asked_about(seed):
    files, pairs, names, tags = disguised(seed)

    def is_right(data):
        return (
            {(user, item): value for user, item, value in data.ratings.to_numpy()} == pairs
            and (names is None or data.items["name"].to_dict() == names)
            and (names or not data.items["name"].str.startswith("Store").any())
            and (tags is None or set(map(tuple, data.item_tags.to_numpy())) == tags)
        )

    right_or_asked(files, is_right)
