"""The user has the last word on tags, and it lasts."""

import json
import zipfile
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import qviz
from qviz import Edits
from qviz.cli import commands
from qviz.clustering.clusters import find_clusters
from qviz.maps.map_layout import map_layout
from qviz.report.privacy import without_people
from qviz.storage.workspace import Workspace
from qviz.tags.tree_exports import inclusion_graph
from qviz.vocabulary.editing import LINK_KINDS
from qviz.vocabulary.in_use import items_with
from tests.tags.answers import applied


@pytest.fixture(scope="module")
def model():
    return qviz.fit(applied(tail=False)[0])


def tree_with(model, edits, **options):
    return qviz.tag_tree(model.with_edits(edits), **options)


def test_tags_are_hidden_restored_merged_split_and_renamed(model):
    edits = Edits().hide_tag("Erotik").restore_tag("Hörbuch").merge_tag("Regency", "Hochzeit").split_tag("SF")
    tree = tree_with(model, edits.rename_tag("Krimis", "Crime").rename_tag("история", "истории"))
    assert tree.set_aside["Reason"]["Erotik"] == "You hid it" and {"Hörbuch", "SF"} <= set(tree.parents)
    assert [tree.merged[name] for name in ("Regency", "Krimi", "Krimis")] == ["Hochzeit", "Crime", "Crime"]
    assert (tree.parents["Spionage"], tree.parents["война"]) == ("Crime", "истории")
    assert set(tree.table["Tag"][tree.table["Edited"]]) == {"Hörbuch", "Hochzeit", "SF", "Crime", "истории"}
    assert tree_with(model, edits.undo(0)).parents["Erotik"] == "Liebesroman"
    assert "Erotik" in tree_with(model, edits.restore_tag("Erotik")).parents


def test_an_edit_follows_its_tag_through_a_rename_and_is_idle_without_it(model):
    edits = Edits().move_tag("Cyberpunk", "Krimi").rename_tag("Krimi", "A").rename_tag("A", "B").hide_tag("Western")
    tree = tree_with(model, edits.then("a later kind", "x"))
    assert tree.parents["Cyberpunk"] == "B" and tree.tags.in_use.idle == edits.made[-1:]
    assert tree_with(model, edits.rename_tag("B", "Krimi")).parents["Cyberpunk"] == "Krimi"


def test_links_are_accepted_rejected_and_moved(model):
    accepted = Edits().accept_link("Spionage", "Krimi")
    tree = tree_with(model, accepted, most=2, epsilon=0)
    assert tree.parents["Spionage"] == "Krimi" and "your edit" in tree.status(tree.tags.row("Spionage"))
    tree = tree_with(model, accepted.reject_link("Spionage", "Krimi"))
    assert "Krimi" not in tree.ancestors("Spionage") and tree.parents["Gerichtsdrama"] == "Krimi"
    tree = tree_with(model, Edits().move_tag("Krimi", "Spionage").move_tag("Regency", None))
    assert tree.ancestors("Gerichtsdrama") == ["Krimi", "Spionage"] and tree.parents["Regency"] is None
    assert not any("Spionage too" in sentence for sentence in tree.relations(20))


def test_no_run_of_edits_breaks_the_tree(model):
    rng, names = np.random.default_rng(0), qviz.tag_tree(model).names[:8]
    kinds = [*LINK_KINDS, "move tag", "move tag", "merge tag", "split tag", "rename tag", "hide tag", "restore tag"]
    for _ in range(8):
        edits = Edits()
        for _ in range(12):
            edits = edits.then(*(str(rng.choice(among)) for among in (kinds, names, [*names, "New"])))
        tree = tree_with(model, edits)
        assert sorted(tree.branch()) == list(range(len(set(tree.names))))
        assert nx.is_directed_acyclic_graph(inclusion_graph(tree))


def test_one_item_gains_or_loses_a_tag(model):
    data = model.data
    spy, other = (data.items.index[items_with(data, tag)][0] for tag in ("Spionage", "Erotik"))
    edits = Edits().untag_item(spy, "Spionage").tag_item(int(other), "Krimis").tag_item(spy, "New").tag_item("?", "New")
    edited = data.with_edits(edits)
    changed = [data.items.index[items_with(edited, tag) != items_with(data, tag)] for tag in ("Spionage", "Krimi")]
    assert [list(ids) for ids in changed] == [[spy], [other]]
    assert list(data.items.index[items_with(edited, "New")]) == [spy]
    assert "New" not in qviz.tags_in_use(data.with_edits(edits.untag_item(spy, "New"))).names


def test_dismissing_a_finding_changes_no_weight_and_says_what_was_done(model):
    data = model.data
    before = qviz.tags_in_use(data)
    cells = before.weights.tocoo()
    item, tag = data.items.index[cells.col[cells.data.argmin()]], before.names[cells.row[cells.data.argmin()]]
    edits = Edits().dismiss_finding(item, tag)
    after = qviz.tags_in_use(data.with_edits(edits))
    assert (after.weights != before.weights).nnz == 0 and not after.idle
    assert str(edits.made[0]) == f"Dismissed the suggestion about “{tag}” for item {item}"


def test_an_edit_changes_no_fit_and_repeats_no_slow_work(model):
    edits = Edits().rename_tag("Krimi", "Crime")
    edited = model.with_edits(edits)
    assert edited.data.digest == model.data.digest and edited.key != model.key and not model.data.edits
    assert map_layout(edited) is map_layout(model)
    assert "Crime" in " ".join(find_clusters(edited).names) and "Crime" not in " ".join(find_clusters(model).names)
    refitted = qviz.fit(edited.data)
    assert np.array_equal(refitted.item_factors, model.item_factors) and "Crime" in qviz.tag_tree(refitted).parents


def test_edits_travel_in_the_file_to_the_command_and_the_report(model, tmp_path, capsys):
    edits, path = Edits().rename_tag("Krimi", "Whodunit").hide_tag("Erotik"), tmp_path / "work.qviz"
    qviz.save(path, model.data, model.with_edits(edits))
    data, opened = qviz.load(path)
    assert data.edits == opened.data.edits == edits and data.digest == model.data.digest
    commands(["recommend", str(path), "--for", "u1", "--tag", "Whodunit"], standalone_mode=False)
    assert len(capsys.readouterr().out.splitlines()) == 11
    commands(["report", str(path), "--out", str(tmp_path / "report.html")], standalone_mode=False)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "Whodunit" in report and "Erotik" not in report and "gelesen" not in report


def test_a_report_takes_no_users_id_from_an_edit(model):
    public = without_people(model.with_edits(Edits().rename_tag("Krimi", "for u12").hide_tag("Erotik")))[0]
    assert public.data.edits == Edits().hide_tag("Erotik")


def test_a_report_that_leaves_out_a_tag_judges_the_others_as_the_dashboard_does(model):
    data = replace(model.data, item_tags=model.data.item_tags.replace({"tag": {"Erotik": "u12"}}))
    whole, public = qviz.tags_in_use(data), qviz.tags_in_use(without_people(replace(model, data=data))[0].data)
    assert list(public.telling) == [tag for tag in whole.telling if tag != "u12"] and public.merged == whole.merged


def test_a_file_with_damaged_edits_is_refused(model, tmp_path):
    qviz.save(tmp_path / "a.qviz", model.data.with_edits(Edits().hide_tag("x")))
    with zipfile.ZipFile(tmp_path / "a.qviz") as source, zipfile.ZipFile(tmp_path / "b.qviz", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'["hide tag", "x", ""]', b'["hide tag", 5]'))
    with pytest.raises(qviz.InputError, match="damaged"):
        qviz.load(tmp_path / "b.qviz")


def test_a_workspace_joins_edits_and_keeps_a_damaged_record(model, tmp_path):
    workspace, digest = Workspace(tmp_path), model.data.digest
    workspace.add(model.data.with_edits(Edits().hide_tag("a")))
    workspace.add(replace(model.data))
    workspace.add(model.data.with_edits(Edits().hide_tag("a").hide_tag("b")))
    assert workspace.edits(digest) == Edits().hide_tag("a").hide_tag("b")
    (tmp_path / digest / "edits.json").write_text(json.dumps({"edits": 3}))
    with pytest.raises(qviz.InputError, match="damaged"):
        workspace.edits(digest)
    workspace.edit(digest, lambda edits: edits.hide_tag("c"))
    assert workspace.edits(digest) == Edits().hide_tag("c") and (tmp_path / digest / "edits.damaged").exists()
