"""A count that adds up several purchases keeps the time of each, against pandas on the order lines."""

import numpy as np
import pandas as pd
import pytest

import qviz


@pytest.fixture(scope="module")
def orders():
    """A shop where nothing changes all year. A third of the customers buy the same three things again and again."""
    rng = np.random.default_rng(0)
    customers = np.repeat(np.arange(450), 12)
    aisles = np.where(rng.random(len(customers)) < 0.8, customers % 3, rng.integers(3, size=len(customers)))
    usual = rng.integers(20, size=(450, 3))[customers, rng.integers(3, size=len(customers))]
    products = 20 * aisles + np.where(aisles == 0, usual, rng.integers(20, size=len(customers)))
    dates = pd.Timestamp("2025") + pd.to_timedelta(rng.integers(365 * 86_400, size=len(customers)), "s")
    return pd.DataFrame({"customer": customers, "product": products, "date": dates}).astype({"customer": "str"})


def events(data):
    ratings, times = data.events()
    return sorted(zip(*data.ratings.iloc[ratings, :2].to_numpy().T, times, strict=True))


def test_things_that_are_bought_again_do_not_seem_to_rise(orders):
    found = qviz.shares_over_time(qviz.fit(qviz.read(orders), "puresvd"), period="..2025-11")
    assert len(found.changes) > 1 and not found.changes["trend"].any()
    assert found.people.tolist() == orders.groupby(orders["date"].dt.month)["customer"].nunique()[:11].tolist()


def test_a_period_has_all_who_bought_in_it(orders):
    data = qviz.read(orders)
    members = qviz.profile(data, data.users.index, period="2025-01").members
    assert set(members["Id"]) == set(orders["customer"][orders["date"] < "2025-02"])


def test_the_times_outlast_saving_adding_swapping_and_splitting(orders, tmp_path):
    whole = qviz.read(orders)
    assert len(events(whole)) == len(orders) > len(whole)
    qviz.save(tmp_path / "work.qviz", qviz.read(orders[orders["date"] < "2025-10"]))
    autumn = orders[orders["date"] >= "2025-09"]
    both = qviz.add_ratings(qviz.load(tmp_path / "work.qviz")[0], autumn)
    assert "in favour of" not in both.notes[-1]
    for data in (both, qviz.add_ratings(both, autumn), whole.transposed().transposed()):
        assert events(data) == events(whole)
    assert events(whole.subset(whole.user_rows == 3)) == [e for e in events(whole) if e[0] == whole.users.index[3]]


def test_more_repeat_purchases_are_growth(orders):
    old = qviz.fit(qviz.read(orders), "puresvd")
    again = orders[orders["product"] < 20].drop_duplicates("customer").assign(date=pd.Timestamp("2026-01-05"))
    model = qviz.fit(qviz.add_ratings(old.data, again), previous=old)
    grown = qviz.what_changed(model).table.query("change == 'grew' and kind == 'cluster'")
    assert set(grown["id"].astype(int)) == set(qviz.clusters(model).labels[list(map(str, range(20)))])
