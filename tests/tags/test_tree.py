import json
from dataclasses import replace
from io import BytesIO
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import qviz
from qviz.models import Settings, fit_model
from qviz.operators.space import Space
from qviz.resources import ROOT
from qviz.tags import cards, hierarchy, inclusion
from qviz.tags import charts as charts
from qviz.tags.profiles import Profiles
from qviz.tags.tree_exports import inclusion_graph, to_graphml, to_json
from qviz.tags.tree_layout import boxed, place
from qviz.tags.verdicts import direction, obstacle
from tests.tags import answers
from tests.tags.answers import edges, recovered, shuffled


@pytest.fixture(scope="module")
def nested():
    data, truth = answers.planted("crowds", (3, 2, 2), users=1200, parent_items=10)
    return fit_model(data, Settings()), truth


@pytest.fixture(scope="module")
def dishes():
    return fit_model(qviz.demo(), Settings())


def test_fans_worked_example():
    # Two of eight users like the first tag. Four like the second, those two among them.
    responses = np.array([[3, 3, -1, -1, -1, -1, -1, -1], [1, 1, 1, 1, -1, -1, -1, -1]], float)
    assert inclusion.fan_matrix(responses) == pytest.approx(np.array([[1, 1], [0.5, 1]]))


@pytest.mark.parametrize(("measure", "reverse"), [("lowner", 0.5), ("overlap", 0.5), ("worst", 0)])
def test_a_line_lies_within_a_plane(measure, reverse):
    space, rng = Space(4), np.random.default_rng(0)
    basis = np.linalg.qr(rng.normal(size=(4, 4)) + 1j * rng.normal(size=(4, 4)))[0]
    projectors = space.coordinates(np.array([basis[:, :k] @ basis[:, :k].conj().T for k in (1, 2)]))
    sharp = inclusion.sharpened(0.2 * space.identity + 0.3 * projectors, space.mixed, space)
    scores = inclusion.operator_matrix(measure, sharp, space)
    assert scores[0, 1] == pytest.approx(0.9 if measure == "worst" else 1, abs=0.01)
    assert scores[1, 0] == pytest.approx(reverse, abs=0.01)


@pytest.mark.parametrize("space", [Space(4), Space(9, diagonal=True)])
def test_the_dual_search_agrees_with_cvxpy(space):
    rng = np.random.default_rng(1)
    inner = rng.normal(size=(6, space.size))
    inner, outer = inclusion.sharpened(
        np.stack([inner, inner + 0.5 * rng.normal(size=inner.shape)]), space.mixed, space
    )
    for s, t, quick in zip(inner, outer, inclusion.worst_case(inner, outer, space), strict=True):
        state, exact = inclusion.witness(s, t, space)
        assert quick == pytest.approx(exact, abs=0.01)
        assert state @ s > 0.899 and np.linalg.eigvalsh(space.matrices(state)).min() > -1e-4


def test_chance_is_calibrated_on_random_sets():
    rng = np.random.default_rng(0)
    factors = (rng.normal(size=(600, 12)) * 0.7 ** np.arange(12)).astype(np.float32)
    members = sparse.csr_array((rng.random((2000, 600)) < rng.uniform(0.03, 0.6, (2000, 1))).astype(np.float32))
    profiles = Profiles(
        members, factors, rng.normal(size=(300, 12)).astype(np.float32), np.ones(600), np.ones(600, bool)
    )
    assert 0.03 < np.mean(profiles.chance < 0.05) < 0.07
    assert profiles.real.sum() <= 2


@pytest.mark.parametrize("story", ["crowds", "stars", "interests"])
@pytest.mark.parametrize("kind", ["quantum", "nonnegative"])
def test_planted_trees_with_small_parents(story, kind):
    data, truth = answers.planted(story, (3, 2, 2), seed=7, leaf_items=24, parent_items=12)
    assert data.item_tags["item"].is_unique
    assert recovered(qviz.tag_tree(fit_model(data, Settings(kind)), data), truth) >= 0.9


@pytest.mark.parametrize("story", ["mixture", "drift", "kinship"])
def test_harder_planted_trees_are_mostly_recovered(story):
    data, truth = answers.planted(story, (3, 2, 2), seed=7, leaf_items=24, parent_items=24)
    assert recovered(qviz.tag_tree(fit_model(data, Settings()), data), truth) >= 0.8


@pytest.mark.parametrize("goal", ["rating", "distribution"])
def test_other_goals_feed_the_tree_with_a_caveat(goal):
    data, truth = answers.planted("stars", (3, 2), users=800)
    tree = qviz.tag_tree(fit_model(data, Settings(goal=goal)), data)
    # The distribution model is too small to tell siblings apart here, so only the families are checked.
    families = {
        frozenset([root, *(tag for tag in truth if truth[tag] == root)]) for root in set(truth.values()) - {None}
    }
    linked = [{child, parent} for child, parent in tree.parents.items() if parent]
    assert linked and all(any(pair <= family for family in families) for pair in linked)
    assert "ranking" in tree.caveat and (goal == "distribution" or tree.parents == truth)


def test_tags_are_matched_by_item_id(nested):
    model, truth = nested
    tags = model.data.item_tags.iloc[5:]
    ratings = pd.DataFrame({"user": "u", "item": ["a stranger", *tags["item"]], "rating": 1})
    assert qviz.tag_tree(model, qviz.read(ratings, item_tags=tags)).parents == truth


def test_shuffled_tags_get_no_edge(nested):
    tree = qviz.tag_tree(nested[0], shuffled(nested[0].data, 0))
    assert not edges(tree) and "too alike" in tree.summary and "random set" in tree.notes[0]


def test_two_names_for_one_thing_are_equivalent(nested):
    model, truth = nested
    tags = model.data.item_tags.copy()
    leaf = next(tag for tag in truth if tag not in truth.values())
    tags.loc[tags.index[tags["tag"] == leaf][::2], "tag"] = "twin"
    tree = qviz.tag_tree(model, replace(model.data, item_tags=tags))
    assert {tree.names[row] for row in np.flatnonzero(tree.links.equivalent.any(axis=1))} == {leaf, "twin"}
    assert truth[leaf] in tree.ancestors("twin") and truth[leaf] in tree.ancestors(leaf)


def test_equivalent_tags_share_a_box_and_form_no_chain(nested):
    model, truth = nested
    tags = model.data.item_tags.copy()
    leaf = next(tag for tag in truth if tag not in truth.values())
    own = tags.index[tags["tag"] == leaf]
    tags.loc[own, "tag"] = np.resize(["one", "two", "three"], len(own))
    tree = qviz.tag_tree(model, replace(model.data, item_tags=tags))
    labels = [set(box.label.split(" ≈ ")) for box in place(tree, -1, -1, 880, None)]
    assert {"one", "two", "three"} in labels and len(labels) == len(truth)


def test_shared_items_veto_a_direction_and_the_evidence_says_so(nested):
    model, truth = nested
    leaf = next(tag for tag in truth if tag not in truth.values())
    root, tags = truth[truth[leaf]], model.data.item_tags
    # A large tag that is mostly one niche, and takes in all the items of a small tag with a wide audience.
    whole = tags[tags["tag"].isin([leaf, root])].assign(tag="whole")
    data = replace(model.data, item_tags=pd.concat([whole, tags[tags["tag"] == root]]))
    tree = qviz.tag_tree(model, data, epsilon=0.7)
    inner, outer = tree.tags.row(root), tree.tags.row("whole")
    assert tree.tags.profiles.breadth[inner] > tree.tags.profiles.breadth[outer] and tree.parents[root] == "whole"
    assert "shared items veto that direction" in direction(tree, inner, outer)
    assert "veto this direction" in obstacle(tree, outer, inner)


@pytest.mark.parametrize("steps", [("Age: under 18", "Age: 18–24"), ("70s", "80s"), ("ages 3-5", "ages 6+")])
def test_ordered_bands_are_not_nested_even_through_another_tag(nested, steps):
    model, truth = nested
    leaf = next(tag for tag in truth if tag not in truth.values())
    names = dict(zip((leaf, truth[truth[leaf]]), steps, strict=True))
    tree = qviz.tag_tree(model, replace(model.data, item_tags=model.data.item_tags.replace({"tag": names})))
    assert steps[1] not in tree.ancestors(steps[0]) and tree.parents[truth[leaf]] == steps[1]


def test_a_grandparent_that_is_applied_more_readily_does_not_veto_the_parent():
    carrying = np.array([[1, 0.65, 0.8], [0.3, 1, 0.8], [0.1, 0.3, 1]])
    upward = np.triu(np.ones((3, 3), bool), 1)
    profiles = SimpleNamespace(carrying=carrying, coverage=np.array([0.03, 0.1, 0.3]))
    assert (hierarchy._borne_out(profiles, upward, upward) == upward).all()


def test_items_with_no_ratings_are_no_evidence(nested):
    model, truth = nested
    cold = pd.DataFrame({"item": [f"new {n}" for n in range(90)], "tag": np.resize(list(truth)[:3], 90)})
    data = qviz.read(model.data.ratings, item_tags=pd.concat([model.data.item_tags, cold]), unrated_items=True)
    tree = qviz.tag_tree(qviz.fit(data))
    assert data.cold_items.sum() == 90 and tree.table["Items"].sum() == len(model.data.item_tags)


def test_the_demo_nests_cuisines_in_regions(dishes):
    tree = qviz.tag_tree(dishes)
    regions = pd.read_csv(ROOT / "data" / "dishes.csv").groupby("cuisine")["region"].first().to_dict()
    assert recovered(tree, regions) >= 0.9
    assert not any(tree.parents[tag] for tag in (*regions.values(), "Meat", "Main course", "Soup"))  # they cut across
    assert len(edges(qviz.tag_tree(dishes, epsilon=0.001))) < len(edges(tree))
    row = tree.tags.row("Japanese")
    assert cards.admirers(tree.tags, row, dishes.data)["Group"].iloc[0] == "Home region: East Asia"
    liked = cards.witness(tree.tags, row, tree.tags.row("East Asia")).items
    assert set(liked) & set(dishes.data.names("items")[dishes.data.tagged("East Asia")])


def test_confidence_falls_for_an_edge_on_the_threshold(dishes):
    tree = qviz.tag_tree(dishes)
    inner, outer = tree.tags.row("South Asia"), tree.tags.row("Europe")
    assert tree.confidence(inner, outer) == 0 and np.nanmedian(tree.confidences) > 0.9
    inner, outer = tree.tags.row("Dessert"), tree.tags.row("Vegetarian")
    assert 0.1 < tree.comparisons.tree(1 - float(tree.scores[inner, outer])).confidence(inner, outer) < 0.8


def test_without_tags_the_tree_is_over_clusters(dishes):
    tree = qviz.tag_tree(dishes, replace(dishes.data, item_tags=dishes.data.item_tags.iloc[:0]))
    children = np.flatnonzero(tree.links.parents >= 0)
    shared = [cards.carrying_both(tree.tags, row, tree.links.parents[row]) for row in children]
    assert len(children) >= 3 and np.median(shared / tree.tags.profiles.sizes[children]) > 0.8


def test_exports_hold_the_tree(nested):
    model, truth = nested
    tree = qviz.tag_tree(model)
    assert {entry["tag"]: entry["parent"] for entry in json.loads(to_json(tree))["tags"]} == truth
    graph = nx.read_graphml(BytesIO(to_graphml(tree)))
    found = {(graph.nodes[inner]["label"], graph.nodes[outer]["label"]) for outer, inner in graph.edges}
    assert found == {pair for pair in truth.items() if pair[1]}
    assert all(node.keys() == {"label", "items", "edited"} for node in graph.nodes.values())  # Gephi draws "size"


def test_the_graph_is_the_transitive_reduction_of_the_tags_that_are_drawn(dishes):
    tree = qviz.tag_tree(dishes, epsilon=0.4)
    assert set(inclusion_graph(tree).edges) == set(nx.transitive_reduction(nx.DiGraph(tree.links.within.T)).edges)
    for root in tree.children[-1]:
        graph = inclusion_graph(tree, tuple(tree.branch(root)))
        assert [row for row, degree in graph.in_degree if not degree] == [root]


@pytest.mark.parametrize("rows", [8, 24, None])
def test_boxes_never_overlap(dishes, rows):
    tree = qviz.tag_tree(dishes)
    boxes = place(tree, -1, tree.tags.row("Danish"), 700, rows)
    assert tree.tags.row("Danish") in [box.row for box in boxes] and (rows or len(boxes) == len(boxed(tree, -1)))
    for index, a in enumerate(boxes):
        for b in boxes[:index]:
            assert abs(a.middle - b.middle) > 0.84 or a.left + a.width <= b.left or b.left + b.width <= a.left


def test_charts_escape_names_and_hold_no_user(nested):
    data = nested[0].data
    tree = qviz.tag_tree(nested[0], replace(data, item_tags=data.item_tags.assign(tag="<i>" + data.item_tags["tag"])))
    for draw in (charts.tree_chart, charts.icicle_chart, charts.graph_chart, charts.matrix_chart):
        text = str(json.loads(draw(tree).figure.to_json()))
        assert "&lt;i&gt;t0" in text and "<i>" not in text and "u000" not in text


def test_bad_input_is_named(nested):
    model = nested[0]
    with pytest.raises(qviz.InputError, match="quantum or nonnegative"):
        qviz.tag_tree(fit_model(model.data, Settings("semantic")), model.data)
    with pytest.raises(qviz.InputError, match="item ids"):
        qviz.tag_tree(model, qviz.demo())
    for option in ({"epsilon": 2}, {"measure": "names"}, {"most": 0}, {"side": "tags"}):
        with pytest.raises(qviz.InputError, match=next(iter(option))):
            qviz.tag_tree(model, **option)


def test_movielens_genres(datasets):
    model = fit_model(qviz.read(datasets / "ml-1m"), Settings())
    tree = qviz.tag_tree(model)
    assert tree.parents["Film-Noir"] in ("Crime", "Mystery", "Thriller") and tree.parents["Animation"] == "Children's"
    assert "Comedy" not in tree.ancestors("Horror") + tree.ancestors("Action") and tree.parents["Western"] is None
    assert tree.table["Level"].max() >= 3 and tree.table["Parent"].value_counts().max() <= 5
    assert all(len(edges(qviz.tag_tree(model, shuffled(model.data, seed)))) <= 1 for seed in range(5))
    assert tree.set_aside.empty and not tree.merged
    people = qviz.tag_tree(model, side="users")
    assert people.parents["Occupation: K-12 student"] == "Age: under 18"
    assert all(sum(tag.startswith("Age") for tag in [name, *people.ancestors(name)]) <= 1 for name in people.names)


def test_lastfm_genres(datasets):
    data = qviz.read(datasets / "lastfm-2k")
    first, second = (qviz.tag_tree(fit_model(data, Settings(seed=seed))) for seed in (0, 1))
    assert len(first.parents) == 150 and recovered(first, second.parents) >= 0.85
    assert np.mean(answers.nested(first, answers.NAMED + answers.TRUE + answers.TRUE_UNSEEN)) >= 0.6
    assert not any(answers.nested(first, answers.FALSE))
    assert {"seen live", "awesome"} <= set(first.set_aside.index) and first.merged["hip hop"] == "hip-hop"
    # Within one branch, the graph has one root.
    boxes = charts.graph_chart(first, top=first.tags.row("metal")).figure.data[-1]
    assert [text for text, y in zip(boxes.text, boxes.y, strict=True) if y == 0] == ["metal"]
