"""The headline findings, in plain sentences. Each is tested on the data, and says so when the test fails."""

from dataclasses import dataclass

import numpy as np

from qviz.clustering.clusters import Clustering, find_clusters
from qviz.clustering.validity import NONE, NOT_REFITTED, REAL, UNTESTED, WEAK, Validity, validity
from qviz.dataset import Dataset, InputError
from qviz.evaluation.comparison import Comparison, Result, compare, contenders
from qviz.evaluation.splits import Split
from qviz.memo import remembered, remembered_across_edits
from qviz.models import fit_model
from qviz.models.base import Model
from qviz.models.settings import Settings
from qviz.progress import Progress, quiet
from qviz.tags.tag_sets import tree_settings, tree_source
from qviz.tags.tree import TagTree, tag_tree
from qviz.words import counted

NAMED_CLUSTERS = 3  # more names than this no longer read as a sentence


@dataclass(frozen=True, eq=False)
class Finding:
    headline: str
    detail: str
    tree: TagTree | None = None
    comparison: Comparison | None = None


@remembered
def taste_clusters(model: Model, progress: Progress = quiet) -> Finding:
    """Which of the items' clusters hold up on held-out ratings."""
    return of_clusters(find_clusters(model), validity(model, progress=progress))


def of_clusters(found: Clustering, test: Validity | None, *, with_names: bool = True) -> Finding:
    """What to say of some clusters or segments. `test` is None while it runs."""
    who, several = "items" if found.side == "items" else "people", counted(len(found.names), found.noun)
    cut = f"The {who} fall into {several}" if found.computed.distinct else f"The {who} are sorted into {several}"
    shape = ""
    if len(found.names) > 1 and not found.computed.distinct:
        shape = f"The {found.noun}s shade into each other with no gaps, so their number and borders are a convenience."
    if bound := sum(map(bool, found.timing)):
        reflect = "reflects" if bound == 1 else "reflect"
        shape = f"{shape} {counted(bound, found.noun)} mainly {reflect} when people rated.".strip()
    if test is None:
        return Finding(cut, shape)
    if test.verdict == NOT_REFITTED:
        return Finding(f"The {found.noun}s of imported vectors cannot be tested", f"{test.sentence} {shape}".strip())
    if test.verdict == UNTESTED:
        return Finding(f"There is too little data to speak of {found.noun}s", test.sentence)
    if test.verdict == NONE:
        beyond = "popularity" if found.side == "items" else "how much people rate"
        return Finding(f"No {found.noun}s stand out beyond {beyond}", test.sentence)
    firm = sorted(np.flatnonzero(np.array(test.verdicts) == REAL), key=lambda position: -found.sizes[position])
    if test.verdict == WEAK or not firm:
        return Finding(f"The {found.noun}s are weak", f"{test.sentence} {shape}".strip())
    if len(firm) == len(found.names):
        headline = f"{cut}, which {'both' if len(firm) == 2 else 'all'} hold up when tested"
    else:
        headline = f"{len(firm)} of {several} of {who} {'holds' if len(firm) == 1 else 'hold'} up when tested"
    names = [f"“{found.names[position]}”" for position in firm[:NAMED_CLUSTERS]]
    listed = names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
    lead = "The largest are" if len(firm) > NAMED_CLUSTERS else "It is" if len(firm) == 1 else "They are"
    return Finding(headline, " ".join(filter(None, [f"{lead} {listed}." if with_names else "", test.finding, shape])))


@remembered_across_edits
def _default_model(data: Dataset, progress: Progress = quiet) -> Model:
    return fit_model(data, Settings(), progress)


@remembered
def tag_relations(model: Model, progress: Progress = quiet) -> Finding:
    """From the model's own tree, or else from the default model's, which it then names."""
    own = tree_settings(model.settings) == model.settings
    source = model if own else _default_model(model.data, progress=progress).with_edits(model.data.edits)
    try:
        tree = tag_tree(source)
    except InputError as error:
        return Finding("There is no tag tree to draw", str(error))
    if tree.tags.kind == "clusters":  # clusters nest by construction, which is no finding
        advice = "Add a file of item tags to see which lie within which. Until then, the tree is over clusters."
        return Finding("The data has no tags", advice, tree)
    sentences = tree.relations(1) or ["No relation is firm enough to report."]
    return Finding(tree.summary, " ".join(filter(None, [*sentences, tree_source(model)])), tree=tree)


def rivals(comparison: Comparison) -> tuple[Result, Result]:
    """The model, and the best baseline that knows nothing of taste."""
    model, baseline = (next(r for r in comparison.results if r.impersonal == wanted) for wanted in (False, True))
    return model, baseline


@remembered_across_edits
def accuracy(model: Model, progress: Progress = quiet) -> Finding:
    """Whether a model with these settings beats the simplest baseline on held-out ratings."""
    settings, data, split = model.settings, model.data, Split.for_claims(model.data)
    yardsticks = [each for each in contenders(settings.goal) if each.model_kind.role == "yardstick"]
    try:
        comparison = compare(data, [settings, *yardsticks], split, progress=progress)
    except InputError as error:
        return Finding("Accuracy cannot be measured here", str(error))
    if all(result.impersonal for result in comparison.results):
        return Finding("The model is itself a baseline", comparison.verdict)
    ours, simple = rivals(comparison)
    if settings.goal == "ranking":
        rival = "recommending what is popular"
        found, usual = (result.scores["Recall@10"].value for result in (ours, simple))
        wanted = "liked" if data.scale.kind == "ratings" else "chose"
        detail = f"its top ten finds on average {found:.1%} of the items that a person {wanted} among those; "
        detail += f"going by popularity finds {usual:.1%}."
    elif settings.goal == "rating":
        rival = "using user and item averages"
        detail = (
            f"it misses those by {ours.main.value:.2f} (root mean square); the averages by {simple.main.value:.2f}."
        )
    else:
        rival = "counting past answers"
        detail = f"its log-loss on those is {ours.main.value:.2f}, against {simple.main.value:.2f}."
    detail = f"Fitted without {split.describe()}, {detail} {comparison.newcomer_note}".rstrip()
    standing = "beats" if comparison.beats(ours, simple) else "is level with"
    headline = f"The model {'does worse than' if comparison.beats(simple, ours) else standing} {rival}"
    if data.simulated:
        headline = f"On these simulated ratings, t{headline[1:]}"
        detail += " That says nothing about real data."
    return Finding(headline, detail, comparison=comparison)
