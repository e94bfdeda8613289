"""What someone needs to run their own model on the leaderboard's split, and nothing that gives its answers away."""

import hashlib
import io
import zipfile
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, InputError
from qviz.evaluation.metrics import LONGEST_LIST, ranked_users
from qviz.evaluation.splits import Split
from qviz.models import check_goal
from qviz.spreadsheets import to_csv

CODE_COLUMN = "split"
CODE_PATTERN = "s[0-9a-f]{8}"  # a column of that name may also hold something else, such as "test"
CODE_LENGTH = 8  # hexadecimal digits: short enough to read, and two splits will not share one by chance
HOW_TO_ANSWER = {
    "ranking": f"""users.csv  The users to recommend to.
items.csv  The catalogue. Every item that a user has not rated in train.csv is a candidate.

Hand in one table, in one of these forms:

  user, item, score    A higher score comes first.
  user, item, rank     Rank 1 comes first.
  user, items          One list in each row, best first: in one cell, or with a column for each place.

{LONGEST_LIST} items for each user are enough, if they are not among those that the user rated in train.csv.""",
    "rating": """pairs.csv  The ratings to predict.

Hand in pairs.csv with a column "score" added, which holds the predicted rating on the scale of train.csv.""",
}


@dataclass(frozen=True, eq=False)
class Task:
    """One split as another model gets it. `train` and `wanted` are safe to use; nothing here holds a test rating."""

    goal: str
    split: Split
    train: Dataset
    user_rows: Array  # of the users to rank, or of the pairs to score
    item_rows: Array | None  # of the pairs to score

    @classmethod
    def of(cls, goal: str, split: Split, train: Dataset, test: Dataset) -> "Task":
        """The task on these two parts of the data."""
        if goal == "ranking":
            return cls(goal, split, train, ranked_users(test), None)
        return cls(goal, split, train, test.user_rows, test.item_rows)

    @cached_property
    def code(self) -> str:
        """A few letters that stand for the training ratings. Kept in a submission, they show which split it is for."""
        digest = hashlib.sha256()
        for array in (self.train.user_rows, self.train.item_rows, self.train.values):
            digest.update(np.ascontiguousarray(array).data)
        return "s" + digest.hexdigest()[:CODE_LENGTH]  # the letter keeps a spreadsheet from taking it for a number

    @property
    def wanted(self) -> pd.DataFrame:
        """The users to rank, or the pairs of a user and an item to score, with the split's code."""
        table = pd.DataFrame({"user": self.train.users.index.take(self.user_rows)})
        if self.item_rows is not None:
            table["item"] = self.train.items.index.take(self.item_rows)
        return table.assign(**{CODE_COLUMN: self.code})

    def archive(self) -> bytes:
        """A zip of the training ratings, what is wanted, and instructions."""
        train = self.train
        tables = {"train.csv": train.ratings if train.times is None else train.ratings.assign(time=train.times)}
        if self.goal == "ranking":
            tables |= {"users.csv": self.wanted, "items.csv": train.items[["name"]]}
        else:
            tables["pairs.csv"] = self.wanted
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("README.txt", self._instructions())
            for name, table in tables.items():
                archive.writestr(name, to_csv(table))
        return packed.getvalue()

    def _instructions(self) -> str:
        return (
            f"{self.train.name}, without {self.split.describe()}. Goal: {self.goal}.\n\n"
            f"train.csv  Fit and tune your model on these alone ({self.train.scale.describe()}).\n"
            f"{HOW_TO_ANSWER[self.goal]}\n\n"
            f'If your table keeps the column "{CODE_COLUMN}" ({self.code}), qviz checks that it is for this split.\n'
        )


def check_open_to_others(goal: str, split: Split) -> None:
    """Raise an InputError unless a model from elsewhere can compete on this goal and split."""
    if goal not in HOW_TO_ANSWER:
        raise InputError("Your own model can compete on what to recommend (ranking) or on the rating.")
    if split.count > 1:
        raise InputError(
            "Your own model can compete on a random split or a split by time. With folds, the training ratings of "
            "one would give away the test ratings of the others."
        )


def hold_out(
    data: Dataset, *, goal: str = "ranking", split: str = "random", test_share: float = 0.2, seed: int = 0
) -> Task:
    """The split on which `qviz.evaluate`, given the same options, scores a model of your own.

    Args:
        data: The ratings.
        goal: "ranking" or "rating".
        split: "random" or "time".
        test_share: The share of the ratings that is held out.
        seed: For a random split.

    Returns:
        The task: `train` is the Dataset to fit on, `wanted` a table of the users to rank or the pairs to score, and
            `archive()` gives both as a zip.

    Raises:
        InputError: If an option is invalid, or the data cannot serve the goal.
    """
    chosen = Split(split, test_share, seed=seed)
    check_open_to_others(goal, chosen)
    check_goal(data, goal)
    return Task.of(goal, chosen, *next(chosen.parts(data)))
