from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from qviz.models.settings import Settings
from qviz.storage.opening import Opened
from qviz.storage.view import View, model_code
from qviz.storage.workspace import Workspace
from qviz.ui import session, waiting
from qviz.ui.frame import page_path
from qviz.ui.server import jobs


class Tab(AppTest):
    @property
    def words(self):
        """All that `say` and `header` wrote, as HTML."""
        return "\n".join(element.proto.body for element in self.get("html"))

    @property
    def problems(self):
        return [element.proto.body for element in self.get("html") if 'role="alert"' in element.proto.body]

    @property
    def view(self):
        return self.session_state.view

    def go(self, page=None, **choices):
        """Run to the end with these choices in the view, on this page or another. A crash fails the test."""
        self.session_state.view = self.view.choosing(choices)
        (self.switch_page(page_path(page)) if page else self).run()
        assert not self.exception, self.exception
        return self

    def control(self, kind, label):
        return next(element for element in getattr(self, kind) if element.label.startswith(label))

    def press(self, label=None, key=None):
        (self.button(key) if key else self.control("button", label)).click().run()
        assert not self.exception, self.exception
        return self

    def upload(self, *files):
        """Each file is (name, text or bytes)."""
        contents = [(name, text.encode() if isinstance(text, str) else text, "text/csv") for name, text in files]
        self.file_uploader[0].set_value(contents).run()
        assert not self.exception, self.exception
        return self


@pytest.fixture
def open_page(tmp_path, monkeypatch):
    """open_page("map", data, settings, **query) runs a page to its end in a fresh workspace; the demo by default."""
    monkeypatch.setenv("QVIZ_HOME", str(tmp_path))
    monkeypatch.setattr(waiting, "wait", lambda futures, patience: [future.exception() for future in futures])
    monkeypatch.setattr(jobs, "ABANDONED_AFTER", 600)

    def run(name, data=None, settings=None, /, **query):
        if data is not None or settings is not None:
            opened, workspace = session.the_demo() if data is None else Opened(data), Workspace.personal()
            opened.keep_in(workspace)
            workspace.set_view(View(opened.data.digest, model_code(settings or Settings())))
        tab = AppTest.from_file(Path(__file__).with_name("entry.py"), default_timeout=120)
        tab.__class__ = Tab
        tab.query_params.update(query)
        tab.switch_page(page_path(name)).run()
        assert not tab.exception, tab.exception
        return tab

    return run
