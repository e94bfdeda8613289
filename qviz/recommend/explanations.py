"""One person's recommendations, each with reasons taken from the model itself."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.catalogue.display_names import full_names, short_names
from qviz.catalogue.well_rated import COLD_NOTE
from qviz.columns.table import own_table
from qviz.dataset import Array, Dataset
from qviz.models.base import Model
from qviz.models.operator_model import CategoricalModel
from qviz.models.preferences import preferences
from qviz.recommend.duplicates import with_namesakes
from qviz.recommend.lists import list_table
from qviz.recommend.person import Person
from qviz.recommend.taste_groups import Taste
from qviz.recommend.taste_names import TasteName, taste_names
from qviz.recommend.variety import USUAL_VARIETY, candidates
from qviz.words import counted

MOST_LEFT_OUT = 200  # ratings tried as a reason; each costs a fold-in
FEWEST_LEFT_OUT = 20  # are tried however long the history, so that there is still a choice of reasons
RATINGS_REFOLDED = 200_000  # over all of those fold-ins, so that a long history gets fewer tries
LEAST_INFLUENCE = 1e-7  # a smaller change in a score is float32 rounding, and no reason


@dataclass(frozen=True, eq=False)
class TasteAdvice:
    taste: Taste
    name: TasteName
    items: Array  # the rows of its own recommendations
    places: int  # that it has in the person's list


@dataclass(frozen=True, eq=False)
class Advice:
    items: Array  # rows, in the order of the list
    table: pd.DataFrame
    badges: list[str]  # each score as shown
    reasons: list[str]
    meaning: str  # of the scores
    tastes: list[TasteAdvice]  # the largest first
    taste_of: Array  # each item's position in `tastes`, or −1
    chances: pd.DataFrame | None  # items × answers, from a categorical model


def influences(model: Model, person: Person, items: Array) -> tuple[Array, Array]:
    """Positions among the person's ratings, and (items, positions) how much lower each score is without that rating.

    The person is folded in again with each rating left out. Of a long history, only the most related are tried.
    """
    ratings, vectors = person.ratings, model.vectors("items")
    related = np.abs(vectors[ratings.indices] @ vectors[items].T).max(axis=1, initial=0)
    tries = int(np.clip(RATINGS_REFOLDED // max(ratings.nnz, 1), FEWEST_LEFT_OUT, MOST_LEFT_OUT))
    tried = np.sort(np.argsort(-related)[:tries])
    kept = np.arange(ratings.nnz) != np.append(tried, -1)[:, None]  # the last row keeps them all
    starts = np.append(0, kept.sum(axis=1).cumsum()).astype(np.int32)
    columns = np.nonzero(kept)[1]
    variants = sparse.csr_array(
        (ratings.data[columns], ratings.indices[columns], starts), (len(kept), ratings.shape[1])
    )
    scores = model.slope * model.scores(model.rule.place(variants), variants, items)
    return tried, (scores[-1] - scores[:-1]).T


def advise(
    model: Model, person: Person, n: int = 10, among: Array | None = None, variety: str = USUAL_VARIETY
) -> Advice:
    """A person's list of n with a reason for each item, and their tastes. `among` masks the items that may be listed.

    Items that they rated are left out, and so are others with the same name.
    """
    data = model.data
    found = next(candidates(model, person.factor[None], person.ratings, n, among))
    picked = found.pick(n, variety)
    items, taste_of, scores = found.items[picked], found.taste_of[picked], model.read_out(found.scores[picked])
    names = taste_names(data, found.tastes)
    tastes = [
        TasteAdvice(taste, name, found.items[found.pick_for(at, variety)], int((taste_of == at).sum()))
        for at, (taste, name) in enumerate(zip(found.tastes, names, strict=True))
    ]
    unrated = np.delete(model.scores(person.factor[None], person.ratings)[0], person.ratings.indices)
    badges, meaning = _badges(model, scores, model.read_out(unrated))
    if (np.diff(scores) > 0).any():
        meaning += " For variety, the list is not in the order of the scores."
    if left_out := with_namesakes(data, person.ratings).nnz - person.ratings.nnz:
        meaning += f" Left out: {counted(left_out, 'items')} with the same name as one that was rated."
    reasons = _reasons(model, person, items)
    table = _listed(data, np.arange(len(items)) + 1, items, scores, np.array([*map(str, names), ""])[taste_of])
    table["Shown as"], table["Reason"] = badges, reasons
    chances = None
    if isinstance(model, CategoricalModel):
        chances = pd.DataFrame((model.outcome_factors[items] @ person.factor).clip(0), columns=model.answer_names)
    return Advice(items, table, badges, reasons, meaning, tastes, taste_of, chances)


def lists_for_everyone(
    model: Model, n: int, among: Array | None, variety: str = USUAL_VARIETY, users: Array | None = None
) -> pd.DataFrame:
    """The list that `advise` gives each user, or each of the rows `users`, without the reasons."""
    data, rows = model.data, slice(None) if users is None else users
    lists = list_table(model, data.users.index[rows], model.user_factors[rows], data.matrix()[rows], n, variety, among)
    table = _listed(data, lists["rank"], data.rows("items", lists["item"]), lists["score"], lists["taste"])
    table.insert(0, "User", lists["user"])
    return table


def with_item_columns(data: Dataset, lists: pd.DataFrame) -> pd.DataFrame:
    """A table of lists with the catalogue's own columns at its right. Lists are passed on, so none is private."""
    rows, places = np.unique(data.rows("items", lists["Id"]), return_inverse=True)
    own = own_table(data, "items", rows, private=False).take(places).set_axis(lists.index)
    return lists.merge(own, left_index=True, right_index=True, suffixes=("", " of the item"))


def _listed(data: Dataset, ranks: Array, items: Array, scores: Array, tastes: Array) -> pd.DataFrame:
    columns = {"Rank": ranks, "Item": full_names(data)[items], "Id": data.items.index[items]}
    table = pd.DataFrame(columns | {"Model score": scores, "Taste": tastes})
    if data.cold_items.any():
        table["Note"] = np.array(["", COLD_NOTE], object)[data.cold_items[items].astype(int)]
    return table


def _reasons(model: Model, person: Person, items: Array) -> list[str]:
    tried, moved = influences(model, person, items)
    no_reason = "No related rating raised it: it is a pick for anyone" if len(tried) else "A pick for anyone"
    reasons = [no_reason] * len(items)
    for number in np.flatnonzero(moved.max(axis=1, initial=0) > LEAST_INFLUENCE):
        reasons[number] = "Raised most by " + _said(model, person, tried[moved[number].argmax()])
    return reasons


def taste_table(data: Dataset, advice: Advice) -> pd.DataFrame:
    """A row for each taste, with all of its likes and its own recommendations."""
    names = full_names(data)
    return pd.DataFrame(
        {
            "Taste": str(each.name),
            "Share": each.taste.share,
            "Likes": len(each.taste.likes),
            "Places in the list": each.places,
            "Recommended": "; ".join(names[each.items]),
            "Liked": "; ".join(names[each.taste.likes]),
        }
        for each in advice.tastes
    )


def _badges(model: Model, scores: Array, unrated: Array) -> tuple[list[str], str]:
    scale = model.data.scale
    if model.gives_ratings and scale.labels:
        return scale.words(scores), "Each label is the answer nearest to the predicted rating."
    if model.gives_ratings:
        starred = scale.high == 5 and scale.low >= 0
        badges = [f"{'★' * round(score):☆<5} {score:.1f}" if starred else f"{score:.3g}" for score in scores]
        return badges, f"Each score is the predicted rating, from {scale.low:g} to {scale.high:g}."
    if isinstance(model, CategoricalModel):
        commonest = model.answer_names[np.bincount(model.data.values.astype(int)).argmax()]
        return [f"{score:.0%}" for score in scores], f"Each score is the chance of the answer “{commonest}”."
    if not len(scores):
        return [], ""
    worst, span = unrated.min(), np.ptp(unrated)
    shares = (scores - worst) / span if span > 1e-9 else np.ones(len(scores))
    return [f"{100 * share:.0f}" for share in shares], (
        "Each score is a relative affinity, not a chance or a rating: 100 is the unrated item that suits this person "
        "best, and 0 the one that suits them least."
    )


def _said(model: Model, person: Person, position: int) -> str:
    scale, name = model.data.scale, short_names(model.data)[person.ratings.indices[position]]
    if person.thumbs:
        return f"{'liking' if preferences(person.ratings, scale).data[position] > 0 else 'disliking'} {name}"
    if scale.low == scale.high:
        return str(name)
    verb = {"ratings": "rated", "counts": "count", "answers": "answered"}[scale.kind]
    return f"{name} ({verb} {scale.words(person.ratings.data[[position]])[0]})"


def history(model: Model, person: Person) -> pd.DataFrame:
    """The person's ratings, highest first."""
    data = model.data
    order = np.argsort(-person.ratings.data, kind="stable")
    rows, values = person.ratings.indices[order], person.ratings.data[order]
    heading = {"ratings": "Rating", "counts": "Count", "answers": "Answer"}[data.scale.kind]
    if person.thumbs:
        likes = preferences(person.ratings, data.scale).data[order] > 0
        return pd.DataFrame({"Item": full_names(data)[rows], "Answer": np.where(likes, "Like", "Dislike")})
    return pd.DataFrame({"Item": full_names(data)[rows], heading: data.scale.words(values)})
