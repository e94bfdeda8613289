"""An earlier model, as the starting point of a fit to newer data."""

from dataclasses import dataclass, replace

import numpy as np

from qviz.dataset import Array, Dataset, Side
from qviz.models.base import Model
from qviz.models.earlier import carried
from qviz.models.settings import Settings


@dataclass(frozen=True, eq=False)
class Start:
    model: Model
    data: Dataset  # the newer data
    changed: int  # its ratings that are new, or have another value
    keeps_choices: bool  # whether what the earlier fit tuned still stands
    keeps_dimension: bool  # which stands for longer

    def rows(self, side: Side, values: Array, missing: float = 0.0) -> Array:
        """The earlier model's values for its users or items, in the newer data's rows. New ones get `missing`."""
        return carried(values, self.model.data, self.data, side, missing)

    def pinned(self, settings: Settings) -> Settings:
        """The settings with the earlier model's dimension, where that still stands and the kind has one."""
        allowed = settings.dimensions
        if self.keeps_dimension and allowed.trials and allowed.low <= self.model.dimension <= allowed.high:
            return replace(settings, dimension=self.model.dimension, epsilon=None)
        return settings

    def known(self, side: Side) -> Array:
        """A mask of the newer data's rows that had a rating before."""
        return np.asarray(self.rows(side, self.model.data.counts(side)) > 0)
