"""Names that are true of most of a cluster and differ plainly from each other."""

import json
import re
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace

import numpy as np

from qviz.catalogue.display_names import short_names
from qviz.clustering.choice import NOUNS
from qviz.clustering.name_evidence import Evidence
from qviz.clustering.name_traits import traits
from qviz.dataset import Array, Dataset, Side
from qviz.words import clipped

MOST_TRAITS = {"items": 2, "users": 3}  # in one name, besides a period
NEXT_SCORE = (0, 0.45, 0.7)  # of the first trait's score, which a second and a third need to be worth the longer name
PERIOD_SCORE = 0.35  # likewise for a period, which is short and says something of another kind
FAINT_SCORE = {"items": 0.35, "users": 0.07}  # a best trait below this says so little that an example goes with it
FIRST_EXAMPLES = 4  # are all about as well known
ROOM = 26  # letters for two traits or two examples; a longer pair gives way to the first alone
LONGEST_PART = 28  # letters, so that names fit on the map


@dataclass(frozen=True)
class Name:
    """What a name is made of. A later model checks that it is still true before it keeps it."""

    traits: tuple[str, ...] = ()
    period: str = ""
    examples: tuple[str, ...] = ()  # items' ids
    attribute: str = ""

    def __str__(self) -> str:
        return json.dumps(astuple(self), ensure_ascii=False)

    @classmethod
    def from_text(cls, text: str) -> "Name":
        """The inverse of `str`."""
        words, period, examples, attribute = json.loads(text)
        return cls(tuple(words), period, tuple(examples), attribute)


class Namer:
    """Gives out the names of one side, each unlike all that it gave before."""

    def __init__(self, data: Dataset, side: Side) -> None:
        self.data, self.side, self.known = data, side, traits(data)
        self.ids = data.ids("items")
        self.given: list[Name] = []
        self.shown: set[str] = set()

    def names(self, evidence: list[Evidence], earlier: list[Name | None]) -> list[Name]:
        """A name for each cluster. Those that keep an earlier name choose first, and then those with most to say."""
        kept = [
            name if name and self._holds(name, each) else None for name, each in zip(earlier, evidence, strict=True)
        ]
        names = [Name()] * len(evidence)
        for at in sorted(range(len(names)), key=lambda at: (not kept[at], -evidence[at].scores.max(initial=0))):
            options = [*filter(None, [kept[at]]), *self._options(evidence[at])]
            names[at] = next(
                (name for name in options if not any(self._alike(name, old) for old in self.given)), options[-1]
            )
            self.given.append(names[at])
        return names

    def words(self, name: Name) -> str:
        """The name as it is shown; empty if there was nothing to make it of."""
        examples = [clipped(self._title(row), LONGEST_PART) for row in self._rows(name)]
        words = [clipped(trait, LONGEST_PART) for trait in name.traits]
        if self.side == "items":
            like = f"{'like' if words or name.period else 'Like'} {' & '.join(examples)}" if examples else ""
            parts = [", ".join(words), name.period, like]
        elif words:
            parts = [f"{_and(words)} fans", f"like {examples[0]}" if examples else "", name.period]
        else:
            parts = [f"Fans of {' & '.join(examples)}" if examples else "", name.period]
        return " · ".join(filter(None, [*parts, name.attribute]))

    def unique(self, words: str, number: int) -> str:
        """The words, with the cluster's number if they are empty or have been shown before."""
        words = words or f"{NOUNS[self.side].title()} {number}"
        while words in self.shown:
            words = f"{words} ({number})"
        self.shown.add(words)
        return words

    def _options(self, evidence: Evidence) -> Iterator[Name]:
        """Names for one cluster, from the shortest to those that are sure to differ from any other."""
        scores = dict(zip(evidence.traits.tolist(), evidence.scores, strict=True))
        chosen: list[int] = []
        for trait in scores:
            if not self.known.is_period[trait] and not any(self.known.repeats(trait, other) for other in chosen):
                chosen.append(trait)
        lead = scores[chosen[0]] if chosen else 0.0
        periods = [trait for trait in scores if self.known.is_period[trait]]
        rival = (
            scores[chosen[1]] if self.side == "items" and len(chosen) > 1 else 0.0
        )  # for a short name's second place
        dated = periods if periods and scores[periods[0]] >= max(PERIOD_SCORE * lead, rival) else []
        words = tuple(self.known.labels[chosen])
        base = Name(period="".join(self.known.labels[dated]), attribute=evidence.attribute)
        if words and (dated or lead >= FAINT_SCORE[self.side]):
            # People often have several tastes at once, and then all belong in the name however long it gets.
            most = MOST_TRAITS[self.side]
            room = most if self.side == "users" else 1 + (len("".join(words[:2])) <= ROOM and not dated)
            strong = sum(scores[trait] >= NEXT_SCORE[place] * lead for place, trait in enumerate(chosen[:room]))
            yield from (replace(base, traits=words[:size]) for size in range(strong, most + 1))
            yield replace(base, traits=words[:1], period="".join(self.known.labels[periods]))
        examples = self._examples(evidence, [*chosen[:1], *([] if words else dated)])
        ids = tuple(self.ids[examples])
        if ids and not words and len("".join(map(self._title, examples[:2]))) + len(base.period) // 2 <= ROOM:
            yield replace(base, examples=ids[:2])
        # A trait and an example are long enough together, and the example hints at the period.
        base = replace(base, traits=words[:1], period="") if words else base
        yield from (replace(base, examples=(example,)) for example in ids)
        yield base

    def _examples(self, evidence: Evidence, said: list[int]) -> Array:
        """The examples that have the traits `said`. Among the first few, a name that fits beats one that is cut."""
        rows = evidence.examples
        for trait in said:
            rows = rows[np.isin(rows, self.known.rows(trait))]
        too_long = [len(self._title(row)) > LONGEST_PART for row in rows[:FIRST_EXAMPLES]]
        return np.concatenate([rows[np.argsort(too_long, kind="stable")], rows[FIRST_EXAMPLES:]])

    def _titles(self, name: Name) -> set[str]:
        return {self._title(row) for row in self._rows(name)}

    def _rows(self, name: Name) -> list[int]:
        return [self.ids.get_loc(example) if example in self.ids else -1 for example in name.examples]

    def _title(self, row: int) -> str:
        """An item's name without its series or its year, and if that is still too long, without its subtitle."""
        title = re.sub(r"(?<=\S)\s+[(\[].*", "", short_names(self.data)[row])
        return title if len(title) <= LONGEST_PART else title.split(": ")[0]

    def _alike(self, first: Name, second: Name) -> bool:
        if first.examples or second.examples:
            return bool(self._titles(first) & self._titles(second))
        # A plain "Drama" says nothing beside "Drama · 1980s", whereas that adds something to a plain one.
        if first.period not in ("", second.period) or first.attribute not in ("", second.attribute):
            return False
        ours, theirs = ([self.known.labels.get_loc(trait) for trait in name.traits] for name in (first, second))
        same = np.array([[self.known.synonyms(one, other) for other in theirs] for one in ours], bool)
        return bool(len(ours) == len(theirs) and (not ours or (same.any(axis=0).all() and same.any(axis=1).all())))

    def _holds(self, name: Name, evidence: Evidence) -> bool:
        said = self.known.labels.get_indexer([*name.traits, *filter(None, [name.period])])
        examples = self._rows(name)
        return (
            bool(name.traits or name.examples)
            and evidence.true.issuperset(said.tolist())
            and bool(np.isin(examples, evidence.standing).all())
            and name.attribute in ("", evidence.attribute)
        )


def _and(words: list[str]) -> str:
    # "Tiny & Co" must not read as two.
    last = " and " if any("&" in word for word in words) else " & "
    return last.join(filter(None, [", ".join(words[:-1]), words[-1]]))
