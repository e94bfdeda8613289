"""The Models page takes someone's own lists and vectors, and keeps them."""

import qviz
from qviz.models.settings import Settings
from qviz.ui.server import projects
from tests.planted import tastes

DATA = tastes(120, 40)
OWN = {"models_tab": "Your own model", "contenders": '["popularity,ranking"]'}


def give(tab, label, name, table, **options):
    tab.control("file_uploader", label).set_value((name, table.to_csv(**options).encode(), "text/csv"))
    return tab


def test_uploaded_lists_join_the_leaderboard_and_survive_a_restart(open_page):
    lists = qviz.fit(qviz.hold_out(DATA).train, "semantic").recommend()
    tab = open_page("models", DATA, Settings("puresvd"), **OWN)
    give(tab, "2. Fit", "wrong.csv", lists.assign(item="x"), index=False).run()
    assert "are not in the data" in tab.problems[0]
    give(tab, "2. Fit", "*mine*.csv", lists, index=False, sep=";").run()
    assert "*mine*: Read as ranks" in tab.words
    projects._open.clear()
    tab = open_page("models", contenders=OWN["contenders"])
    assert tab.dataframe[0].value["Model"].tolist() == ["*mine*", "Popularity"]
    assert "another goal or split" in tab.go(split="kfold").words
    assert "With folds" in tab.go(**OWN).words
    assert "*mine*" not in tab.press("Yes, erase it").go(models_tab=None, split=None).words


def test_uploaded_vectors_go_beside_ours_and_are_never_fitted(open_page):
    tab = open_page("models", DATA, Settings("puresvd"), **OWN)
    give(tab, "Item vectors", "theirs.csv", qviz.fit(DATA, "semantic", dimension=8).item_vectors()[1:])
    assert "Procrustes" in tab.press("Show them on the Map").words
    assert "theirs: No vector came for 1 of the 40 items" in tab.words
    projects._open.clear()
    tab = open_page("models", model=tab.view.choices["beside"])
    assert "Left out: Imported vectors" in tab.words
    assert not tab.dataframe[0].value["Model"].str.contains("theirs|Imported").any()
    for page in ("overview", "clusters"):
        assert "cannot be tested" in tab.go(page).words
    for page in ("hashing", "recommend"):
        assert tab.go(page).problems == [], page
