import html
import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd

import qviz
from qviz.columns.filters import Filter
from qviz.maps.colouring import paint
from qviz.maps.scene import scene
from qviz.maps.viewer_exports import atlas_parquet
from qviz.models.settings import Settings
from qviz.recommend.explanations import lists_for_everyone, with_item_columns
from tests.columns.shop import PRICES, PRODUCTS, shop
from tests.pages.lists import lines, names

QUICK = Settings("puresvd")


def test_a_filter_is_set_shown_and_cleared_part_by_part(open_page):
    tab = open_page("map", shop(), QUICK, filter_by_items="items.Price", find="oak")
    tab.control("number_input", "To").set_value(500).run()
    assert tab.view.choices["items.Price"] == "..500"
    cheap, by_oak = PRICES <= 500, PRODUCTS["Designers"].str.contains("Oak")
    assert f"Filter: {cheap.sum()} of 80 items" in tab.words
    assert set(names(tab, "What was found")) == set(PRODUCTS["Product name"][cheap & by_oak])
    toys = next(line for line in lines(tab, "Filter by Category") if line["name"] == "Toys")
    assert toys["figure"] == f"{(cheap & by_oak & (PRODUCTS['Category'] == 'Toys')).sum()} / 20"
    assert not tab.go(alone="on", map_item="SK-079", find=None).problems and "not on this map" in tab.words
    assert "No item passes" in tab.go(**{"items.Launch year": "1999.."}).problems[0]
    assert not tab.press("`Launch year").problems and "items.Price" in tab.view.choices
    assert "no column “Shade”" in tab.go(**{"items.Shade": "![x](y)"}).problems[0]
    assert "Filter:" not in tab.press("Clear all").words and "alone" not in tab.view.choices


def test_the_card_has_the_columns_and_a_column_can_be_made_private(open_page):
    tab = open_page("map", shop(), QUICK, map_item="SK-001", filter_by_items="items.Designers")
    in_sight, behind_a_click = tab.words.split("<details>")
    assert "<dd>1960</dd>" in in_sight and "Ida Berg, Léo Roux" in in_sight and "Hushworks1" in behind_a_click
    assert "Léo Roux" not in tab.press("Keep it private").words.split("<details>")[0]


def test_recommendations_pass_the_filter_and_keep_their_length(open_page):
    tab = open_page("recommend", shop(), QUICK, **{"items.Price": "700.."})
    dear = set(PRODUCTS["Product name"][PRICES >= 700])
    for name in ("For a person", "Try it yourself", "Similar items"):
        listed = re.findall(r"<li><div><b>(.*?)</b>", tab.go(recommend_tab=name).words)
        assert len(listed) == 8 and set(map(html.unescape, listed)) <= dear
    assert "nothing left" in tab.go(recommend_tab=None, **{"items.Price": "9000.."}).words


def test_downloads_have_the_columns_of_what_passes():
    model = qviz.fit(shop(), "puresvd")
    lists = with_item_columns(shop(), lists_for_everyone(model, 5, PRICES >= 700, users=np.array([3, 9])))
    assert list(lists["User"]) == ["C0003"] * 5 + ["C0009"] * 5
    assert np.allclose(lists["Price ($)"], PRICES[shop().rows("items", lists["Id"])]) and lists["Price ($)"].min() > 700
    assert "Supplier" not in lists
    table = pd.read_parquet(io.BytesIO(atlas_parquet(scene(model, "both"), Filter.among({"items.Category": "Toys"}))))
    assert table["Kind"].value_counts().to_dict() == {"user": 240, "item": 20}


def test_a_legend_says_how_many_values_it_leaves_out():
    makers = ["Acme"] * 10 + [f"Maker {n // 2}" for n in range(70)]
    view = scene(qviz.fit(replace(shop(), items=shop().items.assign(Maker=makers)), "puresvd"))
    colours = paint(view, "Maker")
    assert colours.names[0] == "Acme" and "12 commonest of its 36 values" in colours.meaning
    assert (colours.values >= 0).sum() == 32 and "40% of all items" in colours.meaning
    assert paint(view, "Maker", within=Filter.among({"items.Maker": "Maker 34"})).names == ("Maker 34",)
