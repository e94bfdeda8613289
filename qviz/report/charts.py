"""The small pictures that go with the headline findings."""

import pandas as pd
import plotly.graph_objects as go

from qviz.report.findings import Finding, rivals
from qviz.tags.tree import FIRM
from qviz.theme import ACCENT, MUTED, PALE, Chart, figure, literal

BARE = {"visible": False}
RELATIONS = 3  # as many as fit the Overview's card


def relations_chart(finding: Finding) -> Chart | None:
    """The strongest firm edges, each against its reverse."""
    tree = finding.tree
    if tree is None or tree.tags.kind == "clusters":
        return None
    if not (firm := [row for row in tree.strongest if tree.confidences[row] >= FIRM][:RELATIONS]):
        return None
    table = tree.table.set_index("Tag").loc[[tree.names[row] for row in firm], ["Parent", "Inclusion", "Reverse"]]
    places = list(range(len(table)))
    bars = [
        go.Bar(
            x=table[part],
            y=places,
            orientation="h",
            marker_color=hue,
            name=name,
            hovertemplate="%{x:.0%}",
            text=[f"{value:.0%}" for value in table[part]],
            textposition="outside",
            cliponaxis=False,
            constraintext="none",
        )
        for part, name, hue in (("Inclusion", "Share of keenness", ACCENT), ("Reverse", "The reverse", PALE))
    ]
    labels = [f"{literal(tag, 18)} → {literal(parent, 18)}" for tag, parent in table["Parent"].items()]
    picture = figure(
        *bars,
        height=40 + 34 * len(table),
        xaxis={**BARE, "range": [0, 1.15]},
        font_size=12,
        bargap=0.2,
        yaxis={"tickvals": places, "ticktext": labels, "autorange": "reversed", "showgrid": False, "zeroline": False},
        margin={"t": 22, "b": 0},
        legend={"xanchor": "right", "x": 1},
    )
    return Chart(finding.headline, finding.detail, picture, table)


def accuracy_chart(finding: Finding) -> Chart | None:
    """The picture of a finding on accuracy, if it has a comparison."""
    if finding.comparison is None:
        return None
    ranking, results = finding.comparison.goal == "ranking", rivals(finding.comparison)
    metric = "Recall@10" if ranking else finding.comparison.metric
    table = pd.DataFrame({"Model": [r.name for r in results], metric: [r.scores[metric].value for r in results]})
    bars = go.Bar(
        x=table[metric],
        y=["This model", results[1].name],
        orientation="h",
        marker_color=[ACCENT, MUTED],
        hoverinfo="skip",
        text=[format(value, ".1%" if ranking else ".2f") for value in table[metric]],
        textposition="outside",
        cliponaxis=False,
    )
    picture = figure(
        bars,
        height=64,
        xaxis={**BARE, "range": [0, 1.15 * max(table[metric].max(), 1e-9)]},
        font_size=12,
        yaxis={"autorange": "reversed", "showgrid": False},
        margin={"t": 0, "b": 0},
    )
    return Chart(finding.headline, finding.detail, picture, table)
