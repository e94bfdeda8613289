"""AppTest skips an entry script that sits beside pages/, so the tests start here."""

from qviz.ui.frame import navigate

navigate()
