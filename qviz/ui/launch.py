"""Starting the server from the command."""

import os
import socket
import threading
import time
import webbrowser

from streamlit.web import cli

from qviz.dataset import InputError
from qviz.resources import ROOT
from qviz.storage.opening import Opened
from qviz.storage.workspace import Workspace
from qviz.ui import session
from qviz.ui.server import guard
from qviz.ui.server.projects import remember

USUAL_PORTS = range(8501, 8601)  # Streamlit's own


def check_address(host: str, team: bool) -> None:
    """Raise an InputError if others could reach a personal workspace at this host."""
    if not team and not guard.is_loopback(host):
        raise InputError(f"Others could reach {host}. Add --team, which gives each visitor a private workspace.")


def serve(opened: Opened | None, host: str, port: int | None, browser: bool, team: bool) -> None:
    """Run the dashboard until it is stopped, starting from `opened` if that is given."""
    os.environ["QVIZ_TEAM"] = "1" if team else "0"
    if team:
        session.starter = opened
    elif opened:
        workspace = Workspace.personal()
        workspace.set_view(opened.keep_in(workspace))
        remember(workspace, opened.data)
    port = _free_port(host, port)
    # Streamlit skips its own step of opening a browser when the app is an st.App.
    flags = [f"--server.address={host}", f"--server.port={port}", "--server.headless=true"]
    if browser and not team:
        threading.Thread(target=_open_browser, args=(host, port), name="qviz-browser", daemon=True).start()
    if team:
        # Streamlit's welcome message would ask an outside service for this machine's public address.
        flags += ["--server.allowedHosts=*", "--logger.hideWelcomeMessage=true"]
        print(f"Serving a team on http://{host}:{port}. qviz has no sign-in of its own.", flush=True)
    # Launched this way, Streamlit finds the theme beside app.py from any folder.
    cli.main(["run", str(ROOT / "app.py"), *flags], prog_name="qviz")


def _free_port(host: str, wanted: int | None) -> int:
    """Chosen here, so that the browser cannot open on another program that has the usual port."""
    for port in [wanted] if wanted else USUAL_PORTS:
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        else:
            return port
    raise InputError(f"Cannot listen on port {port} of {host}: {cause}. Choose another with --port.")


def _open_browser(host: str, port: int) -> None:
    """Open the dashboard once its port answers."""
    while True:
        try:
            socket.create_connection((host, port)).close()
            break
        except OSError:
            time.sleep(0.05)
    webbrowser.open(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
