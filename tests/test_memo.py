"""Remembered results stay off public objects, and cannot go stale."""

import copy
import gc
import pickle
import weakref
from dataclasses import replace

import pytest

import qviz
from qviz.clustering.clusters import find_clusters
from qviz.maps.map_layout import map_layout
from qviz.report.document import render
from tests.planted import tastes


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_model_and_its_data_are_the_same_after_any_call_and_can_be_copied(duplicate):
    model = qviz.fit(tastes(150, 48))
    before = len(pickle.dumps(model)), set(vars(model)), set(vars(model.data))
    render(model, with_users=True)
    wanted = model.recommend("u0003")
    assert (len(pickle.dumps(model)), set(vars(model)), set(vars(model.data))) == before
    assert duplicate(model).recommend("u0003").equals(wanted)
    assert duplicate(model.data).digest == model.data.digest


def test_changing_a_table_leaves_nothing_stale():
    data = tastes(150, 48)
    digest, items = data.digest, data.items
    items["name"] = "New " + items["name"]
    assert data.items["name"].iloc[0] == "i0000"
    renamed = replace(data, items=items)
    items["name"] = "Too late"
    assert (data.digest, renamed.digest == digest) == (digest, False)
    assert qviz.fit(renamed).data.items["name"].str.startswith("New ").all()


def test_results_are_kept_while_their_model_lives_and_no_longer():
    model = qviz.fit(tastes(150, 48))
    assert find_clusters(model) is find_clusters(model)
    layout, owner = weakref.ref(map_layout(model)), weakref.ref(model)
    assert layout() is not None
    del model
    gc.collect()
    assert (owner(), layout()) == (None, None)
