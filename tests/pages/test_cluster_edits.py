"""Editing clusters on their page, and what the other pages and a restart make of it."""

import numpy as np

from qviz.storage.view import selection_code
from qviz.ui.server import projects
from tests.pages.lists import lines
from tests.planted import four_kinds


def names(tab):
    return list(tab.dataframe[0].value.iloc[:, 0])


def test_edits_and_their_choice_reach_the_map_and_outlast_a_restart(open_page):
    tab = open_page("clusters", four_kinds(), cluster_count="3", selection=selection_code(np.arange(8)))
    tab.control("text_input", "New name").set_value("**Mine**")
    assert "**Mine**" in names(tab.press("Rename it"))
    tab.control("text_input", "Its name").set_value("**Mine**")
    assert "Another cluster is called" in tab.press("Make a cluster of 8 items").problems[0]
    tab.control("text_input", "Its name").set_value("Picks")
    assert "Picks" in names(tab.press("Make a cluster of 8 items")) and "selection" not in tab.view.choices
    assert len(names(tab.press("Split in two"))) == 5
    assert len(names(tab.press("Merge them"))) == 4
    assert len(names(tab.press("Undo"))) == 5
    assert "Picks" in str(lines(tab.go("map"), "Select a cluster"))

    projects._open.clear()
    later = open_page("clusters")
    assert names(later) == names(tab.go("clusters")) and later.control("selectbox", "Number of clusters").value == "3"
    assert "no cluster here has the members of" in later.go(cluster_count="25").problems[0]
    assert len(names(later.go(clustered="users"))) == 4
