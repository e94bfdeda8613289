from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from qviz.models.settings import Settings
from qviz.storage.workspace import Workspace
from qviz.study.opening import Opened
from qviz.ui import jobs, session
from qviz.ui.app import page_path


class Tab(AppTest):
    @property
    def words(self):
        """All that `say` and `header` wrote, as HTML."""
        return "\n".join(element.proto.body for element in self.get("html"))

    @property
    def problems(self):
        return [element.proto.body for element in self.get("html") if 'role="alert"' in element.proto.body]


@pytest.fixture
def open_page(tmp_path, monkeypatch):
    """open_page("map", data, settings, **query) runs a page to its end in a fresh workspace; the demo by default."""
    monkeypatch.setenv("QVIZ_HOME", str(tmp_path))
    monkeypatch.setattr(session, "wait", lambda futures, patience: [future.exception() for future in futures])
    monkeypatch.setattr(jobs, "ABANDONED_AFTER", 600)

    def run(name, data=None, settings=None, **query):
        if data is not None or settings is not None:
            opened, workspace = session.the_demo() if data is None else Opened(data), Workspace.personal()
            opened.keep_in(workspace)
            workspace.set_view(opened.data.digest, settings or Settings())
        tab = AppTest.from_file(Path(__file__).with_name("entry.py"), default_timeout=120)
        tab.__class__ = Tab
        tab.query_params.update(query)
        tab.switch_page(page_path(name)).run()
        assert not tab.exception, tab.exception
        return tab

    return run
