"""Profiles, comparisons and shares over time for Python, which name a set by its ids."""

from qviz.checks import check_choice, checked_rows
from qviz.clustering.clusters import find_clusters
from qviz.columns.filters import PERIOD, Filter, kept
from qviz.dataset import Dataset, InputError, Side
from qviz.ids import Ids
from qviz.models.base import Model
from qviz.sets.scope import Scope, Subset, both_clusterings, scope_of
from qviz.sets.sentences import NOUNS
from qviz.sets.set_profiles import Profile, SetComparison, comparison_of, profile_of
from qviz.sets.trends import Trends, trends_of


def profile(source: Model | Dataset, ids: Ids, side: Side = "users", *, period: str | None = None) -> Profile:
    """What sets some people, or some items, apart from all the others.

    Args:
        source: A model, or just the data. A model adds its clusters and segments to what is compared.
        ids: The members, or a boolean Series indexed by id.
        side: "users" or "items".
        period: Whose ratings alone count, such as "2020", "2020-03..2020-06" or "2020-03-15..".
    """
    scope = _scope(source, period)
    return profile_of(scope, _subset(scope.data, side, ids, "the set"))


def compare_sets(
    source: Model | Dataset,
    first: Ids,
    second: Ids | None = None,
    side: Side = "users",
    *,
    names: tuple[str, str] = ("First", "Second"),
    period: str | None = None,
) -> SetComparison:
    """How two sets of people, or of items, differ. They may overlap; with no `second`, it is all the others.

    `names` are for the finding. The other arguments are those of `profile`.
    """
    scope = _scope(source, period)
    one = _subset(scope.data, side, first, names[0])
    if second is None:
        return profile_of(scope, one)
    return comparison_of(scope, one, _subset(scope.data, side, second, names[1]))


def shares_over_time(model: Model, side: Side = "items", *, period: str | None = None) -> Trends:
    """Each cluster's share over time, or with side="users" each segment's, and which rose or fell beyond chance."""
    check_choice("side", side, NOUNS)
    if not isinstance(model, Model):
        raise InputError(f"model must be a model from qviz.fit, but is {type(model).__name__}.")
    return trends_of(scope_of(model.data, _scope(model.data, period).filter, (find_clusters(model, side),)), side)


def _scope(source: Model | Dataset, period: str | None) -> Scope:
    if not isinstance(source, Model | Dataset):
        raise InputError(f"source must be a model or the data from qviz.read, but is {type(source).__name__}.")
    data = source.data if isinstance(source, Model) else source
    wanted = Filter.among({} if period is None else {PERIOD: str(period)})
    for part in kept(data, wanted).parts:
        if part.problem:
            raise InputError(part.problem)
    return scope_of(data, wanted, both_clusterings(source) if isinstance(source, Model) else ())


def _subset(data: Dataset, side: Side, ids: Ids, name: str) -> Subset:
    check_choice("side", side, NOUNS)
    return Subset.of(data, side, checked_rows(data, side, ids), name)
