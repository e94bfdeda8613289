import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import qviz
from qviz.clustering.hidden_segments import with_hidden_segments, without_twins
from tests.clustering.mixtures import planted


@pytest.fixture(scope="module")
def four_segments():
    data, truth, _ = planted(4, "ring", users=800, items=200)
    return qviz.fit(data), truth


def test_two_segments_taken_for_one_are_parted_and_no_other_is(four_segments):
    model, truth = four_segments
    judged = np.arange(0, len(truth), 2)  # the others follow them
    found = with_hidden_segments(model.data, model.vectors("items"), judged, np.maximum(truth, 1))
    assert len(np.unique(found)) == 4
    assert adjusted_rand_score(found, truth) > 0.95


def test_one_segment_taken_for_two_is_joined_and_no_other_is(four_segments):
    model, truth = four_segments
    everyone = np.arange(len(truth))
    halved = np.where((truth == 0) & (everyone % 2 == 0), 4, truth)
    assert (without_twins(model.data, everyone, halved) == truth).all()
