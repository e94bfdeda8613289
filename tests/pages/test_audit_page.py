from qviz.storage.workspace import Workspace
from qviz.vocabulary.in_use import items_with
from tests.planted import tastes
from tests.tags.miscatalogued import miscatalogued


def test_findings_are_accepted_dismissed_and_undone(open_page):
    data = miscatalogued()
    tab = open_page("tags", data, tag_view="Audit")
    assert "a precision of" in tab.words and "i000: add “jazz”" in tab.words and "i020: remove “punk”" in tab.words

    def has(item, tag):
        edited = data.with_edits(Workspace.personal().edits(data.digest))
        return items_with(edited, tag)[data.rows("items", [item])[0]]

    tab.press(key="accept audit missing 'i000' 'jazz'").press(key="accept audit doubtful 'i020' 'punk'")
    tab.press(key="dismiss audit missing 'i005' 'folk'").press(key="dismiss audit doubtful 'i023' 'jazz'")
    assert has("i000", "jazz") and has("i023", "jazz") and not has("i020", "punk") and not has("i005", "folk")
    assert not any(start in tab.words for start in ("i000: add", "i020: remove", "i005: add", "i023: remove"))
    assert "i023: remove “jazz”" in tab.press("Undo").words
    assert "“jazz”</p>" not in tab.go(audit_tag="loud").words and "i010: add “loud”" in tab.words


def test_data_without_tags_says_so(open_page):
    assert "nothing to audit" in open_page("tags", tastes(60, 20), tag_view="Audit").words
