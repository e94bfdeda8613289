import re

from tests.recommend.library import LIBRARY, SERIES


def listed(tab):
    return re.findall(r"<li><div><b>(.*?)</b>", tab.words)


def test_tastes_variety_and_its_cost_are_on_the_page(open_page):
    tab = open_page("recommend", LIBRARY, person="mixed")
    assert all(words in tab.words for words in ("form 2 tastes", "75% of 20 likes", "in accuracy on held-out ratings"))
    assert sum(item in SERIES for item in listed(tab.go(recommend_tab="Try it yourself"))) <= 2
    assert sum(item in SERIES for item in listed(tab.go(variety="none"))) == len(SERIES)


def test_neighbours_have_evidence_and_a_new_item_is_marked_and_has_prospects(open_page):
    tab = open_page("recommend", LIBRARY, recommend_tab="Similar items", similar=SERIES[0])
    evidence = re.findall(r"<b>(\w+)</b>.*?<small>(.*?of everyone)", tab.words)
    assert len(evidence) == 8
    words = tab.go("map", map_item=SERIES[0]).words
    assert any(f"{item}: {sentence}" in words for item, sentence in evidence)
    assert "No ratings yet" in tab.go(map_item="new-poetry", rare="on", three="on").words
    assert "No ratings yet" in tab.go("recommend", similar=None, similar_unrated="on").words
    assert tab.dataframe[0].value["Prospect for"].tolist() == ["new-poetry"] * 100
