"""Sets on the Clusters page: chosen from menus, bound by the filter, and followed over time."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from qviz.models.settings import Settings
from tests.planted import KINDS, tastes

PROFILE = {"clustered": "users", "cluster_tab": "Profile and compare"}


@pytest.fixture(scope="module")
def shop():
    """The lovers of jazz, a quarter of the people, are on the gold plan and came in 2021. The others came in 2020."""
    data = tastes(200, 60)
    gold = np.arange(200) % 4 == 0
    users = pd.DataFrame({"Plan": np.where(gold, "gold", "basic")}, data.users.index, dtype="str")
    days = 18_262 + np.arange(200) + 366 * gold
    tags = pd.DataFrame({"item": data.items.index, "tag": KINDS * 15})
    return replace(data, users=users, item_tags=tags, times=days[data.user_rows] * 86_400.0)


def test_sets_are_profiled_compared_and_followed_over_time(open_page, shop):
    tab = open_page("clusters", shop, Settings("puresvd"), **PROFILE, people_by="column.Plan", people="gold")
    assert "These 50 people favour “jazz”" in tab.words
    assert "“Plan: gold” (100%" not in tab.words  # how they were chosen is no finding
    tab.go(people_other_by="column.Plan", people_other="basic")
    assert "“Plan: gold” stands out for favouring “jazz”" in tab.words

    tab.go(people_other_by=None, people_by="filter", people=None, **{"users.Plan": "basic"})
    assert "75% of the 200 people" in tab.words

    tab.go(cluster_tab="Over time", **{"users.Plan": None})
    assert "Rising: “" in tab.words
    tab.control("slider", "Period").set_value((date(2020, 1, 2), date(2020, 12, 31))).run()
    assert tab.view.choices["period"] == "2020-01-02..2020-12-31" and "Rising" not in tab.words
    tab.go(**PROFILE, people_by="all")
    assert "Of all 150 people" in tab.words and not tab.problems
