"""A newcomer tries the model: which items to ask about, and what each answer did."""

from collections.abc import Mapping

import numpy as np

from qviz.catalogue.display_names import short_names
from qviz.catalogue.well_rated import well_rated
from qviz.dataset import Array
from qviz.maps.map_layout import map_layout
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.models.preferences import thumbs
from qviz.recommend.person import Person

Answers = Mapping[int, bool | None]  # item row: liked, disliked or skipped, in the order given
QUESTIONS = 60  # prepared in advance, so that there are some to spare after skips
WELL_KNOWN = 400  # the most rated items, which questions come from: nobody can judge what they do not know
ANSWER_NOISE = 0.3  # an answer's variance, against 1 for the taste; more lets similar items be asked about sooner
NEIGHBOURS = 3  # whose moves are reported after an answer: as many as fit in one sentence


@remembered
def questions(model: Model) -> Array:
    """Well-known items, each the one that says most that the earlier ones have not.

    Greedy design for a Gaussian taste: ask where its variance is largest, weighted by how widely the item is known.
    """
    known = well_rated(model.data)[:WELL_KNOWN]
    vectors = model.vectors("items")[known].astype(np.float64)
    popularity = model.data.item_counts[known].astype(float)
    covariance = vectors @ vectors.T
    chosen = []
    for _ in range(min(QUESTIONS, len(known))):
        variance = np.maximum(np.diag(covariance), 1e-9)
        best = int(np.argmax(np.where(popularity > 0, popularity * variance**2, -1)))
        chosen.append(known[best])
        popularity[best] = 0
        covariance -= np.outer(covariance[best], covariance[best]) / (covariance[best, best] + ANSWER_NOISE)
    return np.array(chosen)


def cards(model: Model, answers: Answers, count: int) -> list[int | None]:
    """The items to ask about now. An answered card is replaced where it stands, so the others stay under the cursor."""
    waiting = iter(questions(model).tolist())
    shown = [next(waiting, None) for _ in range(count)]
    answered: set[int] = set()
    for row in answers:
        answered.add(row)
        if row in shown:
            shown[shown.index(row)] = next((other for other in waiting if other not in answered), None)
    return shown


def steps(model: Model, answers: Answers) -> list[Person]:
    """The person before any answer, and after each that was not a skip."""
    ids = model.data.items.index
    dislike, like = thumbs(model.data.scale)
    given = [(ids[row], like if liked else dislike) for row, liked in answers.items() if liked is not None]
    return [Person.new(model, dict(given[:count])) for count in range(len(given) + 1)]


def trail(model: Model, people: list[Person]) -> Array:
    """Their points on the map: the middle at first, then the mean of the items that they lean to, weighted by how much.

    A mean moves with every answer, where the nearest neighbourhood would stand still and then jump.
    """
    places = map_layout(model)
    affinity = model.embed("users", np.array([person.factor for person in people])) @ places.vectors[places.rows].T
    affinity -= affinity.mean(axis=1, keepdims=True)
    weights = (affinity / np.maximum(affinity.max(axis=1, keepdims=True), 1e-12)).clip(0) ** 3 + 1e-12
    weights[0] = 1
    return np.asarray(weights @ places.points[places.rows] / weights.sum(axis=1, keepdims=True))


def last_effect(model: Model, people: list[Person]) -> str:
    """How the last answer moved the items most like the one it was about."""
    if len(people) < 2:
        return ""
    before, after = people[-2:]
    row = after.ratings.indices[-1]
    names = short_names(model.data)
    similar = map_layout(model).neighbours(row, NEIGHBOURS + after.ratings.nnz)[0]
    similar = similar[~np.isin(similar, after.ratings.indices)][:NEIGHBOURS]
    scores = np.vstack([model.scores(person.factor[None], person.ratings) for person in (before, after)])
    scores[:, after.ratings.indices] = -np.inf
    old, new = ((side[:, None] > side[similar]).sum(axis=0) + 1 for side in scores)
    moves = [f"{names[item]} {_rank_change(was, now)}" for item, was, now in zip(similar, old, new, strict=True)]
    return f"Items like {names[row]}, by their rank for you: {'; '.join(moves)}." if moves else ""


def _rank_change(was: int, now: int) -> str:
    if now == was:
        return f"still {now:,}"
    direction = "up" if now < was else "down"
    return f"{direction} from {was:,} to {now:,}"
