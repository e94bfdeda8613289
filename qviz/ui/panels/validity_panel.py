"""Whether the clusters on screen are real: the experiment's verdict, charts and numbers."""

from functools import partial

from qviz.clustering.charts import centres_chart, validity_chart
from qviz.clustering.clusters import Clustering
from qviz.clustering.validity import Validity, validity_of
from qviz.ui import controls, waiting, widgets
from qviz.ui.widgets import say


def when_tested(found: Clustering, scrambled: bool = False) -> Validity | None:
    """The experiment's result. Until it is ready, this shows progress and gives None."""
    label = f"Testing the {found.noun}s on {'scrambled' if scrambled else 'held-out'} ratings"
    key = ("validity", found.model.key, found.side, scrambled)
    return waiting.when_ready(key, label, partial(validity_of, found, scrambled))


def experiment(found: Clustering, test: Validity | None) -> None:
    """The section that explains `test`, and runs it on scrambled ratings if asked."""
    say(
        f"A fresh model is fitted to half of the ratings (training). The other half then places the same {found.side} "
        f"again (test). If the {found.noun}s above are real, their members land in them again far more often than "
        "random others do."
    )
    scrambled = controls.toggle("Check the test itself: run it on ratings scrambled at random", "scrambled")
    if scrambled:
        test = when_tested(found, scrambled=True)
    if test is None:
        say("The test has not finished yet.", "caption")
        return
    say(f"Verdict on scrambled ratings: {test.verdict}" if scrambled else f"Verdict: {test.verdict}", "title")
    say(test.sentence)
    if not test.each:
        return
    widgets.show(validity_chart(found, test), "validity")
    is_open, drawer = controls.drawer("Training, test and random centres in one picture", "validity_centres")
    if is_open:
        with drawer:
            widgets.show(centres_chart(test), "centres")
            widgets.table(test.table, "validity numbers")
