"""The Tags page's audit: findings with their evidence, to accept, dismiss or export."""

from functools import partial
from typing import Any

import streamlit as st

from qviz.dataset import Side
from qviz.edits import ITEM_EDITS, Edits
from qviz.models.base import Model
from qviz.spreadsheets import to_csv
from qviz.tags.audit.auditing import KINDS, Audit, audit
from qviz.tags.audit.detection import MOST_FINDINGS, Kind
from qviz.tags.audit.planting import HIDDEN_SHARE, SWAPPED_SHARE
from qviz.tags.audit.precision import CAVEAT, measure
from qviz.tags.audit.reasons import with_evidence
from qviz.ui import controls, waiting, widgets
from qviz.ui.panels.edits_panel import last_edit, make
from qviz.words import counted

SHOWN = (10, 25, 100)  # findings at a time; each has two buttons, so many more would slow the page
SUREST = 0.99  # a higher score would be rounded to certainty
TITLES = {"missing": "Tags that may be missing", "doubtful": "Tags that may be wrong"}
ADVICE = {"missing": "add", "doubtful": "remove"}
SCORES = (
    f"A score is the chance that a finding is right, if {HIDDEN_SHARE:.0%} of all tags were missing and "
    f"{SWAPPED_SHARE:.0%} were wrong, at random. It is learnt from this data, and weighs more than the counts shown. "
    "Similar items are those that the same people rate."
)


def show(model: Model, side: Side) -> None:
    """Both kinds of finding, side by side, each under its measured precision."""
    if side != "items":
        widgets.say("The audit checks the tags of items. Choose Items to see it.")
        return
    # Edits of single items only take findings off the lists, which would otherwise shift after every click.
    audited = model.with_edits(Edits(tuple(edit for edit in model.data.edits if edit.kind not in ITEM_EDITS)))
    result = waiting.background(("audit", audited.key), "Auditing the tags", partial(audit, audited, audited.data))
    if result.obstacle:
        widgets.say(result.obstacle)
        return
    found = result.unsettled(model.data)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tags = sorted(result.found["tag"].unique(), key=str.casefold)
        tag = controls.optional("Only the tag", "audit_tag", tags, placeholder="Any tag", width=220)
        count = controls.segments("Show", "audit_count", SHOWN)
        if tag is not None:
            found = found[found["tag"] == tag]
        widgets.download("Export CSV", lambda: to_csv(with_evidence(result, found)), "tag-audit.csv", "text/csv")
        last_edit()
    widgets.say(CAVEAT, "caption")
    shown = with_evidence(result, found.groupby("kind").head(count))
    for kind, column in zip(KINDS, st.columns(len(KINDS), gap="medium"), strict=True):
        with column:
            total, cut = int((found["kind"] == kind).sum()), (result.found["kind"] == kind).sum() == MOST_FINDINGS
            widgets.say(f"{TITLES[kind]}: {total:,}{' or more' if cut else ''}", "title")
            _precision(result, kind, audited.key)
            for finding in shown[shown["kind"] == kind].itertuples():
                _card(finding)
    widgets.say(f"{SCORES} {result.scope.describe()}", "caption")


def _precision(result: Audit, kind: Kind, model_key: str) -> None:
    work = partial(measure, result, kind)
    if measured := waiting.when_ready(("audit precision", model_key, kind), "Measuring the precision", work, 0):
        widgets.say(str(measured), "caption")


def _card(finding: Any) -> None:
    """Dismissing is an edit too: it records that the item is right as it is."""
    key = f"audit {finding.kind} {finding.item!r} {finding.tag!r}"
    change = Edits.tag_item if finding.kind == "missing" else Edits.untag_item
    accept = partial(change, item=finding.item, tag=finding.tag)
    dismiss = partial(Edits.dismiss_finding, item=finding.item, tag=finding.tag)
    with st.container(border=True, gap="xxsmall"):
        widgets.say(f"{finding.name}: {ADVICE[finding.kind]} “{finding.tag}”", "name")
        widgets.say(finding.evidence)
        about = f"It has {counted(finding.ratings, 'rating')}, and its tags are: {finding.tags or 'none'}."
        widgets.say(f"Score {min(finding.score, SUREST):.2f}. {about}", "caption")
        with st.container(horizontal=True, gap="xsmall"):
            st.button("Accept", f"accept {key}", on_click=make, args=(accept,))
            st.button("Dismiss", f"dismiss {key}", on_click=make, args=(dismiss,), type="tertiary")
