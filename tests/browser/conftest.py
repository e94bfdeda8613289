import pytest

from tests.browser.harness import CHROMIUM, FLAGS, MOCK_SITE, Server, settle

# Playwright's routes could block requests too, but they switch off the cache, which makes every reload slow.
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# Pages here live for seconds, so optimising their JavaScript costs more processor time than it saves.
NO_OPTIMISING = "--js-flags=--no-maglev --no-turbofan"


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not CHROMIUM:
        pytest.skip("no Chromium on the PATH; install it or set QVIZ_CHROMIUM")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=CHROMIUM, args=[*FLAGS, NO_OTHER_HOST, NO_OPTIMISING])
        yield chromium
        chromium.close()


@pytest.fixture
def serve(browser, tmp_path):
    """serve(*arguments) starts `qviz` with an empty workspace."""
    servers = []

    def start(*arguments, **options):
        servers.append(Server(tmp_path / f"home{len(servers)}", *arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
        assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="session")
def demo_url(browser, tmp_path_factory):
    """The address of a server that tests share, since starting one is slow. They must leave its workspace as it is."""
    server = Server(tmp_path_factory.mktemp("shared"))
    yield server.url
    server.stop()
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def visit(browser):
    """visit(url) opens a new visitor's tab at 1280 × 720. A request to any other host is blocked and fails the test."""
    contexts, outside = [], []

    def note_if_outside(request):
        if request.url.startswith("http") and not request.url.startswith(("http://127.0.0.1:", MOCK_SITE)):
            outside.append(request.url)

    def open_tab(url, **options):
        contexts.append(
            browser.new_context(viewport={"width": 1280, "height": 720}, reduced_motion="reduce", **options)
        )
        contexts[-1].on("request", note_if_outside)
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.goto(url)
        if url.startswith("http"):
            settle(page)
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert not outside
