from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import qviz
from qviz.cli import commands
from qviz.tags.audit import audit_scope, likeness
from qviz.tags.audit.auditing import UNRELATED, audit
from qviz.tags.audit.planting import Pairs, swap
from qviz.tags.audit.precision import measure
from qviz.tags.audit.reasons import with_evidence
from qviz.tags.audit.signs import TAG_RIDGE, VECTOR_RIDGE, Signs
from tests.planted import DEGENERATE
from tests.tags.answers import shuffled
from tests.tags.miscatalogued import DISPLACED, MISSING, WRONG, miscatalogued

DATA = miscatalogued()


@pytest.fixture(scope="module")
def model():
    return qviz.fit(DATA, "puresvd")


def top(found, kind, n=None):
    best = found[found["kind"] == kind][:n]
    return set(zip(best["item"], best["tag"], strict=True))


def assert_finds_the_errors(found):
    assert top(found, "missing", 5) >= MISSING
    assert top(found, "doubtful", 2) == WRONG


@pytest.mark.parametrize("options", [{}, {"model": "popularity"}, {"model": "means", "goal": "rating"}])
def test_any_model_finds_the_errors_strongest_first(options):
    found = qviz.audit_tags(qviz.fit(DATA, **options), DATA)
    assert list(found) == ["item", "tag", "kind", "score"]
    assert found["score"].is_monotonic_decreasing and found["score"].between(0, 1).all()
    assert_finds_the_errors(found)
    assert top(found[found["score"] > 0.5], "missing") <= MISSING | DISPLACED


def test_vectors_with_no_ratings_are_matched_to_the_tags_by_id(model):
    assert_finds_the_errors(qviz.audit_tags(qviz.from_vectors(model.item_vectors()[:160]), DATA))


def test_shuffled_tags_give_nothing(model):
    table = DATA.item_tags
    singly = table.assign(item=np.random.default_rng(0).permutation(table["item"])).drop_duplicates()
    for data in (shuffled(DATA, 0), shuffled(DATA, 1), replace(DATA, item_tags=singly)):
        assert qviz.audit_tags(model, data).empty
        assert audit(model, data).obstacle == UNRELATED


@pytest.mark.parametrize("name", DEGENERATE)
def test_no_tags_or_next_to_no_data_give_an_empty_table(name):
    data = DEGENERATE[name]
    model = qviz.fit(data, "popularity")
    for each in (data, replace(data, item_tags=pd.DataFrame({"item": data.items.index, "tag": "same"}))):
        found = qviz.audit_tags(model, each)
        assert found.empty and list(found) == ["item", "tag", "kind", "score"]


def test_the_user_has_the_last_word(model):
    edits = qviz.Edits().untag_item("i000", "jazz").tag_item("i020", "punk").hide_tag("loud").rename_tag("folk", "Trad")
    found = qviz.audit_tags(model.with_edits(edits))
    assert ("i005", "Trad") in top(found, "missing") and ("i000", "jazz") not in top(found, "missing")
    assert ("i023", "jazz") in top(found, "doubtful") and ("i020", "punk") not in top(found, "doubtful")
    assert "loud" not in set(found["tag"])


def test_another_spelling_is_not_missing_and_is_doubted_as_it_is_written(model):
    table = DATA.item_tags
    respelt = table["tag"].mask(table["item"].isin(["i004", "i023"]) & (table["tag"] == "jazz"), "Jazz")
    found = qviz.audit_tags(model, replace(DATA, item_tags=table.assign(tag=respelt)))
    assert "i004" not in set(found["item"]) and ("i023", "Jazz") in top(found, "doubtful")


def test_a_tag_with_a_stray_vote_is_not_missing(model):
    stray = pd.DataFrame({"item": ["i000"], "tag": "jazz", "votes": 1})
    found = qviz.audit_tags(model, replace(DATA, item_tags=pd.concat([DATA.item_tags.assign(votes=50), stray])))
    assert ("i005", "folk") in top(found, "missing") and "i000" not in set(found["item"])


def test_the_work_is_bounded(monkeypatch):
    monkeypatch.setattr(likeness, "MOST_ITEMS", 150)
    monkeypatch.setattr(likeness, "MOST_COMPARED", 100)
    monkeypatch.setattr(audit_scope, "MOST_CELLS", 150 * 5)
    result = audit(qviz.fit(DATA, "puresvd"), DATA)
    assert result.scope.describe() == "The audit covers 5 of the 6 tags in use, on 150 of the 200 items."


def test_the_closed_form_equals_a_regression_without_the_item(model):
    result = audit(model, DATA)
    carried, vectors = result.scope.pairs.matrix.toarray(), result.likeness.vectors
    features = np.column_stack([carried[:, 1:], vectors, np.ones(len(carried))]).astype(float)
    ridges = np.diag(np.repeat([TAG_RIDGE, VECTOR_RIDGE, 0], [carried.shape[1] - 1, vectors.shape[1], 1]))
    weights = np.linalg.solve(features[1:].T @ features[1:] + ridges, features[1:].T @ carried[1:, 0])
    found = Signs.of(result.scope.pairs, result.likeness).regressions[1][0, 0]
    assert found == pytest.approx(features[0] @ weights, abs=1e-3)


def test_swapping_makes_distinct_pairs_that_the_items_lacked():
    pairs = Pairs(*np.divmod(np.arange(0, 600, 2), 6), np.ones(300), (100, 6))
    spoilt, wrong = swap(pairs, np.random.default_rng(0), 0.8)
    assert len(set(spoilt.cells)) == len(pairs)
    assert set(spoilt.cells) - set(pairs.cells) == set(wrong.cells) != set()


def test_the_evidence_and_the_precision(model):
    result = audit(model, DATA)
    said = with_evidence(result, result.found).set_index(["item", "tag"])["evidence"]
    assert "most similar items have it, such as" in said["i005", "folk"]
    assert "It is on none of the 99 other items tagged “quiet”" in said["i020", "punk"]
    assert "have “jazz”, which this one lacks" in said["i020", "punk"]
    hidden = measure(result, "missing")
    assert 0.7 * hidden.checked < hidden.right <= hidden.checked <= hidden.planted
    assert "too few tags" in str(measure(result, "doubtful"))


def test_the_command_exports_the_findings(model, tmp_path):
    qviz.save(tmp_path / "work.qviz", DATA, [model])
    CliRunner().invoke(commands, ["audit", str(tmp_path / "work.qviz"), "--out", str(tmp_path / "audit.csv")])
    assert_finds_the_errors(pd.read_csv(tmp_path / "audit.csv"))


def test_wrong_arguments_are_named(model):
    with pytest.raises(qviz.InputError, match="needs a model"):
        qviz.audit_tags(DATA, model)
    with pytest.raises(qviz.InputError, match="must be a Dataset"):
        qviz.audit_tags(model, DATA.item_tags)
