"""AppTest skips an entry script that sits beside pages/, so the tests start here."""

from qviz.ui.app import navigate

navigate()
