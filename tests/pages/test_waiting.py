"""What a page keeps while it waits for slow work."""

from qviz.ui import waiting
from tests.planted import tastes


def test_a_control_below_a_progress_bar_comes_back_with_its_choice(open_page, monkeypatch):
    """The browser drops it meanwhile, and then draws it with its default."""
    tab = open_page("clusters", tastes(60, 24), cluster_settings="open")
    with monkeypatch.context() as slow:
        slow.setattr(waiting, "when_ready", lambda *arguments, **how: None)
        tab.control("segmented_control", "Method").set_value("canopy").run()
    assert "Method" not in [each.label for each in tab.segmented_control]
    method = tab.go().control("segmented_control", "Method")
    assert [method.options[place] for place in method.proto.default] == ["Canopy"]
