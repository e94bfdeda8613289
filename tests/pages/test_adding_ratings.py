"""Next week's file, on the Data page and with the command."""

import numpy as np
from click.testing import CliRunner

import qviz
from qviz import cli
from qviz.clustering.clusters import find_clusters
from qviz.models.settings import Settings
from qviz.storage.view import selection_code, selection_entries
from qviz.storage.workspace import Workspace
from qviz.ui.server import projects
from tests.planted import tastes

RATINGS = tastes(150, 48).ratings
IS_NEW = (RATINGS["item"] == "i0000") | (RATINGS["user"] == "u0007")
FIRST, WEEK = qviz.read(RATINGS[~IS_NEW]), ("week.csv", RATINGS[IS_NEW].to_csv(index=False))
QUANTUM = Settings("quantum")


def test_added_ratings_keep_the_view_the_edits_and_the_earlier_work(open_page):
    data = FIRST.with_edits(qviz.Edits().hide_tag("odd"))
    tab = open_page("map", data, QUANTUM, cluster_count="3", layout="mds", selection=selection_code(np.array([0, 5])))
    tab.go("data", way_in="add").upload(("bad.csv", RATINGS[IS_NEW].assign(rating=9).to_csv(index=False)))
    assert "The data in view has not changed" in tab.words
    assert tab.view.data == FIRST.digest

    tab.upload(WEEK)
    assert f"added {IS_NEW.sum()} ratings, with 1 new user and 1 new item" in tab.words
    assert "What moved" in tab.words
    assert (tab.view.choices["cluster_count"], tab.view.choices["layout"]) == ("3", "mds")
    assert selection_entries(tab.view.choices["selection"], 48).tolist() == [1, 6]  # the same two items

    projects._open.clear()  # as a restart does
    workspace = Workspace.personal()
    assert workspace.has_model(FIRST.digest, QUANTUM)
    assert workspace.last_view().data == tab.view.data
    model = projects.project_of(workspace, tab.view.data).model(QUANTUM)
    assert model.earlier.items.points("mds", 2) is not None
    assert model.data.edits.of("hide tag")
    assert len(find_clusters(model).names) == len(model.earlier.items.clusterings[0].names) == 3

    assert "Nothing is new" in tab.go(way_in="add").upload(WEEK).words
    assert len(workspace.entries()) == 2


def test_the_command_carries_the_saved_clustering_on(tmp_path):
    work, week, out = (str(tmp_path / name) for name in ("work.qviz", WEEK[0], "next.qviz"))
    qviz.save(work, FIRST, qviz.fit(FIRST), {"choices": {"cluster_count": "3"}})
    (tmp_path / WEEK[0]).write_text(WEEK[1])
    result = CliRunner().invoke(cli.commands, ["add", work, week, "--out", out], catch_exceptions=False)
    assert "1 new user and 1 new item" in result.output
    data, model = qviz.load(out)
    assert data.ratings.equals(RATINGS)
    assert len(qviz.clusters(model).names) == 3

    RATINGS.to_csv(week, index=False)
    CliRunner().invoke(cli.commands, ["fit", week, "--previous", work, "--out", out], catch_exceptions=False)
    assert qviz.clusters(qviz.load(out)[1]).labels.equals(qviz.clusters(model).labels)
