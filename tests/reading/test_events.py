"""Views, carts and purchases count differently, in one column or in several files."""

import pytest

from qviz.reading import File, Question, inspect

STEPS = {
    "view": ["a,x", "a,x", "a,y", "a,z", "b,x", "b,y", "b,z"],
    "addToCart": ["a,y", "b,x"],
    "purchase": ["b,x"],
    "remove_from_cart": ["a,y"],
}
WEIGHED = {("a", "x"): 2, ("a", "y"): 4, ("a", "z"): 1, ("b", "x"): 14, ("b", "y"): 1, ("b", "z"): 1}
LOG = "user,item,step\n" + "".join(f"{pair},{kind}\n" for kind, pairs in STEPS.items() for pair in pairs)
FILES = {f"{kind}.csv": "user,item\n" + "\n".join(pairs) for kind, pairs in STEPS.items()}


@pytest.mark.parametrize("texts", [{"log.csv": LOG}, FILES, FILES | {"purchase.csv": "user,item,quantity\nb,x,2\n"}])
def test_the_usual_weights(rated, texts):
    assert rated(texts) == WEIGHED
    files = [File(name, text.encode()) for name, text in texts.items()]
    assert inspect(files, inspect(files).options).data.digest == inspect(files).data.digest


def test_other_weights_or_none(rated):
    assert rated(LOG, event_weights={"addToCart": 1, "purchase": 2}) == {("a", "y"): 1, ("b", "x"): 3}
    assert rated(LOG, event=False)["b", "x"] == rated(LOG, rating=False)["b", "x"] == 3


def test_an_unknown_kind_is_asked_about(rated):
    with pytest.raises(Question, match='"zoom"') as asked:
        rated(LOG + "b,y,zoom\n")
    assert rated(LOG + "b,y,zoom\n", **asked.value.answers["Leave them out"]) == WEIGHED


def test_the_lines_of_orders_get_their_buyers(read_text):
    data = read_text(
        {
            "orders.csv": "id,customer_id,created_at\n11,a,2024-01-05\n12,b,2024-01-06\n13,a,2024-02-01\n",
            "lines.csv": "order_id,product_id,quantity\n11,x,1\n11,y,2\n12,x,5\n13,x,3\n",
        }
    )
    assert data.ratings.to_numpy().tolist() == [["a", "x", 4], ["a", "y", 2], ["b", "x", 5]]
    assert data.times is not None


@pytest.mark.parametrize("header", ["user,item,Schritt\n", "user,item,status\n"])
def test_words_that_differ_from_row_to_row_are_asked_about(read_text, header):
    with pytest.raises(Question, match="gekauft"):
        read_text(header + "".join(f"u{n % 5},i{n % 7},{'gekauft' if n % 3 else 'gesehen'}\n" for n in range(30)))


def test_hours_beside_purchases_are_asked_about_without_a_header(read_text):
    with pytest.raises(Question, match="kinds of event"):
        read_text("".join(f"{n % 5},G{n % 7},purchase,1.0,0\n{n % 5},G{n % 7},play,{n}.5,0\n" for n in range(30)))
