"""One person's recommendations, each with reasons taken from the model itself."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.catalogue.display_names import full_names, short_names
from qviz.dataset import Array, Dataset
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.models.operator_model import CategoricalModel, OperatorModel
from qviz.models.preferences import preferences
from qviz.models.tastes import favourites, pure_tastes
from qviz.words import counted

MOST_LEFT_OUT = 200  # ratings tried as a reason; each costs a fold-in
FEWEST_LEFT_OUT = 20  # are tried however long the history, so that there is still a choice of reasons
RATINGS_REFOLDED = 200_000  # over all of those fold-ins, so that a long history gets fewer tries
LEAST_INFLUENCE = 1e-7  # a smaller change in a score is float32 rounding, and no reason
LEAST_WEIGHT = 1e-6  # a smaller eigenvalue is rounding, and no taste
FAVOURITES = 3  # items that describe a taste: enough to suggest a theme in one line


@dataclass(frozen=True, eq=False)
class Person:
    factor: Array  # (K,)
    ratings: sparse.csr_array  # 1 × items
    thumbs: bool = False  # whether the ratings were given as thumbs

    @classmethod
    def fitted(cls, model: Model, row: int) -> "Person":
        """The user in this row of the model's data."""
        return cls(model.user_factors[row], model.data.matrix()[[row]])

    @classmethod
    def new(cls, model: Model, ratings: Mapping[str, float]) -> "Person":
        """A newcomer who gave these thumbs, as values by item id."""
        given = model.as_ratings(ratings)
        return cls(model.rule.place(given)[0], given, thumbs=True)


@dataclass(frozen=True, eq=False)
class Modes:
    """A state's eigen-decomposition ρ = Σ λ v v†, strongest first. It splits a score as tr(ρE) = Σ λ v†Ev."""

    numbers: Array
    weights: Array
    states: Array  # (modes, K): each v v†
    favourites: Array  # (modes, 3): the names of the items that each lifts most

    def brief(self, mode: int) -> str:
        """A mode's number and weight in words. `mode` is its position, from 0."""
        return f"{self.numbers[mode]} ({self.weights[mode]:.0%} of the mix)"

    def lifts(self, model: OperatorModel, items: Array) -> Array:
        """(items, modes): what each mode adds to the score that the state I/D gives."""
        return np.asarray(model.slope * model.item_factors[items] @ (self.states - model.space.mixed).T * self.weights)


@dataclass(frozen=True, eq=False)
class Advice:
    items: Array  # rows, best first
    table: pd.DataFrame
    badges: list[str]  # each score as shown
    reasons: list[str]
    meaning: str  # of the scores
    modes: Modes | None
    chances: pd.DataFrame | None  # items × answers, from a categorical model


def taste_modes(model: OperatorModel, factor: Array) -> Modes:
    """The pure tastes that a state's coordinates (K,) mix, without those of no weight."""
    numbers, weights, states = pure_tastes(model, factor)
    kept = weights > LEAST_WEIGHT
    best = favourites(model, states[kept], FAVOURITES)
    return Modes(numbers[kept], weights[kept], states[kept], short_names(model.data)[best])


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


@remembered
def _name_numbers(data: Dataset) -> Array:
    return np.asarray(pd.factorize(data.items["name"])[0])


def namesakes(data: Dataset, rows: Array) -> Array:
    """A mask of these items and all others with one of their names. Catalogues often list a title twice."""
    return np.isin(_name_numbers(data), _name_numbers(data)[rows])


def advise(model: Model, person: Person, n: int = 10, among: Array | None = None) -> Advice:
    """A person's n best items, with a reason for each. `among` is a mask of the items that may be listed.

    Items that they rated are left out, and so are others with the same name.
    """
    data = model.data
    everything = model.scores(person.factor[None], person.ratings)[0]
    twins = namesakes(data, person.ratings.indices)
    allowed = ~twins if among is None else among & ~twins
    items = model.top(person.factor[None], person.ratings, n, allowed)[0][0]
    items = items[items >= 0]
    scores = model.read_out(everything[items])
    table = pd.DataFrame(
        {
            "Rank": np.arange(len(items)) + 1,
            "Item": full_names(data)[items],
            "Id": data.items.index[items],
            "Model score": scores,
        }
    )
    badges, meaning = _badges(model, scores, model.read_out(np.delete(everything, person.ratings.indices)))
    if left_out := twins.sum() - person.ratings.nnz:
        meaning += f" Left out: {counted(left_out, 'items')} with the same name as one that was rated."

    tried, moved = influences(model, person, items)
    no_reason = "No related rating raised it: it is a pick for anyone" if len(tried) else "A pick for anyone"
    reasons = [no_reason] * len(items)
    for number in np.flatnonzero(moved.max(axis=1, initial=0) > LEAST_INFLUENCE):
        reasons[number] = "Raised most by " + _said(model, person, tried[moved[number].argmax()])
    table["Shown as"], table["Reason"] = badges, reasons

    modes = chances = None
    if isinstance(model, OperatorModel) and person.ratings.nnz and len(items):
        modes = taste_modes(model, person.factor)
        lifts = modes.lifts(model, items)
        met = [modes.brief(row.argmax()) if row.max() > 0 else "" for row in lifts]
        table["Taste met"] = met
        reasons = [
            f"{reason} · meets taste {mode}" if mode else reason for reason, mode in zip(reasons, met, strict=True)
        ]
    if isinstance(model, CategoricalModel):
        chances = pd.DataFrame((model.outcome_factors[items] @ person.factor).clip(0), columns=model.answer_names)
    return Advice(items, table, badges, reasons, meaning, modes, chances)


def lists_for_everyone(model: Model, n: int, among: Array) -> pd.DataFrame:
    """The items that `advise` gives each user, without the reasons: User, Rank, Item, Id, Model score."""
    data, numbers = model.data, _name_numbers(model.data)
    named = sparse.csr_array((np.ones(data.n_items, np.float32), (np.arange(data.n_items), numbers)))
    rated_or_namesake = (data.matrix(np.ones(len(data))) @ named @ named.T).tocsr()
    rows, raw = model.top(model.user_factors, data.matrix(), n, among, rated_or_namesake)
    who, rank = np.nonzero(rows >= 0)
    items = rows[who, rank]
    columns = {"User": data.users.index[who], "Rank": rank + 1, "Item": full_names(data)[items]}
    return pd.DataFrame(columns | {"Id": data.items.index[items], "Model score": model.read_out(raw[who, rank])})


def _badges(model: Model, scores: Array, candidates: Array) -> tuple[list[str], str]:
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
    worst, span = candidates.min(), np.ptp(candidates)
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
