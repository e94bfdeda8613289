"""The evidence behind one tag or one edge, and the stereotypes of a model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, InputError
from qviz.memo import remembered
from qviz.models.modes import favourites, mean_state, modes_of
from qviz.models.operator_model import OperatorModel
from qviz.tags import inclusion
from qviz.tags.tag_sets import FEWEST_PEOPLE, TagSet
from qviz.tags.tree import compare_tags

LISTED = 6  # items or groups in one list of a card, which has little room
LEAST_WEIGHT = 0.02  # a fainter mode hardly moves a person's scores, so it is not listed
LEAST_SIGMAS = 2.5  # standard errors above everyone; stricter than the usual 2, since many groups are tried
GROUP_FAVOURITES = 100  # items ranked for a group of people, which has no items of its own to bound the list


@dataclass(frozen=True)
class Witness:
    """The taste that is devoted to one tag and likes another least."""

    worst: float  # its response to the other tag, as a share of the most that any taste gives
    items: tuple[str, ...]


def typical_items(tags: TagSet, row: int) -> Array:
    """A tag's items, those both central and well known first. For a group of people, the items that it favours."""
    model, profiles = tags.model, tags.profiles
    if tags.side == "users":
        return favourites(model, profiles.operators[row] + mean_state(model), GROUP_FAVOURITES)
    rows = profiles.rows(row)
    merit = profiles.typicality(row) * profiles.weights(row) * np.log1p(model.data.item_counts[rows])
    return np.asarray(rows[np.argsort(-merit, kind="stable")])


def spectrum(tags: TagSet, row: int) -> Array:
    """The eigenvalues of the tag's mean effect, or the group's mean state, largest first."""
    model = tags.model
    factors = model.item_factors if tags.side == "items" else model.user_factors
    mean = np.average(factors[tags.profiles.rows(row)], axis=0, weights=tags.profiles.weights(row))
    return np.sort(model.space.eigenvalues(mean[None])[0])[::-1]


def admirers(tags: TagSet, row: int, data: Dataset) -> pd.DataFrame:
    """The user attributes that are commoner among those drawn to a tag than among everyone, the most telling first."""
    model = tags.model
    responses = (model.user_factors - tags.average) @ tags.profiles.operators[row]
    drawn = (responses > inclusion.fans(tags.profiles.responses[row])[1]) & (model.data.user_counts > 0)
    names, members = data.tag_matrix("users")
    sizes = np.diff(members.indptr)
    inside = members @ drawn.astype(np.float32)
    overall = drawn.mean()
    frame = pd.DataFrame({"Group": names, "People": sizes, "Drawn": inside / np.maximum(sizes, 1), "Everyone": overall})
    surprise = (frame["Drawn"] - overall) * np.sqrt(sizes / max(overall * (1 - overall), 1e-9))
    telling = surprise[(sizes >= FEWEST_PEOPLE) & (surprise > LEAST_SIGMAS)].sort_values(ascending=False)
    return frame.loc[telling.index[:LISTED]]


def share_drawn(tags: TagSet, row: int) -> float:
    """The share of the audience that is drawn to the tag in this row."""
    responses = tags.profiles.responses[row]
    return float(np.mean(responses > inclusion.fans(responses)[1]))


def carrying_both(tags: TagSet, inner: int, outer: int) -> int:
    """The number of members that two tags share. No edge is made from it."""
    return len(np.intersect1d(tags.profiles.rows(inner), tags.profiles.rows(outer)))


@remembered
def witness(tags: TagSet, inner: int, outer: int) -> Witness:
    """The taste devoted to the tag in row `inner` that likes the tag in row `outer` least."""
    model = tags.model
    first, second = inclusion.sharpened(tags.profiles.operators[[inner, outer]], tags.average, model.space)
    if model.space.eigenvalues(first[None]).max() < inclusion.DEVOTED:
        raise InputError(f"Every taste responds alike to {tags.names[inner]}, so there is no worst case.")
    state, worst = inclusion.witness(first, second, model.space)
    return Witness(worst, tuple(model.data.names("items")[favourites(model, state, LISTED)]))


@remembered
def stereotypes(model: OperatorModel, user: int | None = None) -> pd.DataFrame:
    """The modes that a user's state mixes, or by default the mean state, each by its favourite items and tags.

    In a nonnegative model they are the axes, the same for everyone; in a quantum model, the state's eigenvectors.
    """
    numbers, weights, states = modes_of(model, mean_state(model) if user is None else model.user_factors[user])
    if user is not None:
        kept = weights >= min(LEAST_WEIGHT, weights[0])
        numbers, weights, states = numbers[kept], weights[kept], states[kept]
    tags = compare_tags(model, model.data).tags
    spread = np.maximum(tags.profiles.responses.std(axis=1), 1e-30)
    leads = (states - tags.average) @ tags.profiles.operators.T / spread * tags.profiles.real
    return pd.DataFrame(
        {
            "Weight": weights,
            f"Favourite {tags.noun}": [
                ", ".join(tags.names[t] for t in np.argsort(-lead)[:3] if lead[t] > 0) for lead in leads
            ],
            "Favourite items": ["; ".join(model.data.names("items")[favourites(model, state, 4)]) for state in states],
        },
        pd.Index(numbers, name="Mode"),
    )
