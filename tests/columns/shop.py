"""A simulated shop's export: one row for each line of an order, with its customer's and its product's columns."""

from functools import cache

import numpy as np
import pandas as pd

import qviz

N_USERS, N_ITEMS, N_ROWS = 240, 80, 5000
AISLES = np.array(["Garden", "Kitchen", "Toys", "Pets"])
_item, _user = np.arange(N_ITEMS), np.arange(N_USERS)
PRICES = 5 + 17 * _item + 0.99
# The private columns follow the aisles exactly, so they would make the best names for the clusters.
PRODUCTS = pd.DataFrame(
    {
        "SKU": [f"SK-{n:03}" for n in _item],
        "Product name": [f"Thing {n}" for n in _item],
        "Category": AISLES[_item % 4],
        "Designers": [
            ["Ida Berg", "Ida Berg, Léo Roux", "Sam Oak", "Sam Oak, Ida Berg", "Léo Roux"][n % 5] for n in _item
        ],
        "Launch year": 1960 + _item // 2,
        "Price": [f"${price:,.2f}" for price in PRICES],
        "Unit cost": [f"${7771 + n % 4}.13" for n in _item],
        "Supplier": [f"Hushworks{n % 4}" for n in _item],
        "Looked after": [f"Quentin Xylo{'abcd'[n % 4]}" for n in _item],
    }
)
CUSTOMERS = pd.DataFrame(
    {
        "Customer ID": [f"C{n:04}" for n in _user],
        "Email": [f"hidden{n}@example.org" for n in _user],
        "Postcode": [f"ZQ{n % 4} 9XW" for n in _user],
        "Religion": [f"Creedo{n % 4}" for n in _user],
        "Country": np.where(_user < 3, "Tuvalu", np.array(["Peru", "Spain", "Japan"])[_user % 3]),
        "Age": 18 + _user % 50,
    }
)


@cache
def orders():
    rng = np.random.default_rng(0)
    users = rng.integers(N_USERS, size=N_ROWS)
    items = (
        rng.integers(N_ITEMS // 4, size=N_ROWS) * 4
        + np.where(rng.random(N_ROWS) < 0.85, users, rng.integers(4, size=N_ROWS)) % 4
    )
    table = pd.concat(
        [CUSTOMERS.iloc[users].reset_index(drop=True), PRODUCTS.iloc[items].reset_index(drop=True)], axis=1
    )
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(365 * 24, size=N_ROWS), unit="h")
    table = table.assign(
        Date=days.astype(str), Quantity=rng.integers(1, 4, N_ROWS), Payment=rng.choice(["card", "cash"], N_ROWS)
    )
    return table.drop_duplicates(["Customer ID", "SKU"], ignore_index=True)


@cache
def shop():
    return qviz.read(orders())
