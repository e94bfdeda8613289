"""Starting the server from the command."""

import os

from streamlit.web import cli

from qviz.dataset import InputError
from qviz.resources import ROOT
from qviz.storage.workspace import Workspace
from qviz.study.opening import Opened
from qviz.ui import guard, session
from qviz.ui.project import remember


def check_address(host: str, team: bool) -> None:
    if not team and not guard.is_loopback(host):
        raise InputError(f"Others could reach {host}. Add --team, which gives each visitor a private workspace.")


def serve(opened: Opened | None, host: str, port: int | None, browser: bool, team: bool) -> None:
    os.environ["QVIZ_TEAM"] = "1" if team else "0"
    if team:
        session.starter = opened
    elif opened:
        workspace = Workspace.personal()
        workspace.set_view(opened.data.digest, opened.keep_in(workspace))
        remember(workspace, opened.data)
    flags = [f"--server.address={host}", f"--server.headless={team or not browser}"]
    if port is not None:
        flags.append(f"--server.port={port}")
    if team:
        # Streamlit's welcome message would ask an outside service for this machine's public address.
        flags += ["--server.allowedHosts=*", "--logger.hideWelcomeMessage=true"]
        print(f"Serving a team on http://{host}:{port or 8501}. qviz has no sign-in of its own.", flush=True)
    # Launched this way, Streamlit finds the theme beside app.py from any folder.
    cli.main(["run", str(ROOT / "app.py"), *flags], prog_name="qviz")
