"""The offline HTML report: the pages' own charts, with plotly.js inside the file.

Unless asked, it holds nothing about any one user. That is why it leaves out the reader's notes, which quote lines.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path

from qviz.clustering.charts import cluster_chart
from qviz.clustering.validity import validity
from qviz.dataset import Dataset, InputError
from qviz.evaluation.charts import leaderboard_chart
from qviz.evaluation.comparison import compare, contenders
from qviz.evaluation.splits import Split
from qviz.hashing.charts import corner_chart, recall_chart
from qviz.maps.charts import MapChart, map_chart
from qviz.maps.parcels import map_script, map_style
from qviz.maps.scene import scene
from qviz.models.base import Model
from qviz.progress import Progress, part, quiet
from qviz.report import findings
from qviz.report.privacy import risk_to_users, without_people, without_private_columns
from qviz.storage.atomic import PathLike, replacing
from qviz.tags.charts import tree_chart
from qviz.tags.tag_sets import tree_source
from qviz.theme import CONFIG, Chart, plotly_script

WIDTH = 700  # pixels; fits A4 and Letter, so printing needs no redrawing
MAP_HEIGHT = 660


@dataclass(frozen=True)
class Part:
    heading: str
    chart: Chart | MapChart | None
    note: str = ""
    with_table: bool = False


def write_report(path: PathLike, model: Model, *, with_users: bool = False) -> None:
    """Write the report of a model and its data. `with_users` adds a map of the users, with their ids."""
    page = render(model, with_users)
    with replacing(path) as stream:
        stream.write(page.encode())


def render(model: Model, with_users: bool = False, progress: Progress = quiet) -> str:
    """The report as HTML. Raises an InputError if it would expose users and `with_users` does not allow that."""
    from jinja2 import Environment, FileSystemLoader

    if not with_users and (risk := risk_to_users(model.data)):
        raise InputError(f"{risk} If that is fine, ask for one with users.")
    shown, withheld = without_private_columns(model) if with_users else without_people(model)
    # The test of accuracy names no item, so it can be the dashboard's own.
    finders = ((findings.taste_clusters, shown), (findings.tag_relations, shown), (findings.accuracy, model))
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    return templates.get_template("report.html").render(
        data=shown.data,
        model=model,
        withheld=withheld,
        findings=[find(of, part(progress, n, 6, "Findings")) for n, (find, of) in enumerate(finders)],
        parts=_parts(shown, model.data, with_users, part(progress, 1, 2, "Pictures")),
        with_users=with_users,
        width=WIDTH,
        config={**CONFIG, "responsive": False},
        plotly=plotly_script(),
        map_script=map_script(),
        map_style=map_style(),
        made=f"qviz {version('qviz')}, {date.today():%d %B %Y}",
    )


def _parts(model: Model, data: Dataset, with_users: bool, progress: Progress) -> list[Part]:
    def leaderboard() -> Chart:
        models = [model.settings, *contenders(model.settings.goal)]
        return leaderboard_chart(compare(data, models, Split.for_claims(data), progress=progress, lenient=True))

    relations, test = findings.tag_relations(model), validity(model)
    tree = relations.tree
    parts = [
        _part("Map", lambda: map_chart(scene(model), MAP_HEIGHT)),
        _part("Clusters", lambda: cluster_chart(model), f"Verdict: {test.verdict}. {test.sentence}", table=True),
        _part(
            "Tags",
            lambda: tree_chart(tree, height=None, width=WIDTH),
            " ".join([*tree.relations(3), tree_source(model)]),
        )
        if tree
        else Part("Tags", None, relations.detail),
        _part("Accuracy", leaderboard, table=True),
        _part("Hashing", lambda: corner_chart(model)),
        _part("", lambda: recall_chart(model)),
    ]
    return [*parts, _part("Users", lambda: map_chart(scene(model, "users"), MAP_HEIGHT))] if with_users else parts


def _part(heading: str, draw: Callable[[], Chart | MapChart], note: str = "", *, table: bool = False) -> Part:
    """A picture that the data cannot support gives way to the reason."""
    try:
        return Part(heading, draw(), note, table)
    except InputError as error:
        return Part(heading, None, str(error))
