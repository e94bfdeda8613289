"""The sets that rows must stay in. A row is an array (Z, F): Z outcomes of F free coordinates each."""

from dataclasses import dataclass

import numpy as np

from qviz.dataset import Array
from qviz.operators.space import Space


def onto_simplex(values: Array) -> Array:
    """The nearest nonnegative rows that sum to 1."""
    descending = np.sort(values, axis=1)[:, ::-1]
    levels = (np.cumsum(descending, axis=1) - 1) / np.arange(1, values.shape[1] + 1, dtype=values.dtype)
    return np.maximum(values - levels.max(axis=1, keepdims=True), 0)


@dataclass(frozen=True)
class Effects:
    """0 ⪯ E ⪯ I."""

    space: Space

    def whole(self, rows: Array) -> Array:
        """All K coordinates, from the free ones."""
        return rows

    def project(self, rows: Array) -> Array:
        """The nearest rows that meet the eigenvalue constraints."""
        return self.space.map_spectrum(rows, lambda values: np.clip(values, 0, 1))

    def balance(self, rows: Array) -> Array:
        """The nearest rows that meet the linear constraints."""
        return rows

    def finish(self, rows: Array) -> Array:
        """Make projected rows meet every constraint exactly."""
        return rows


class States(Effects):
    """ρ ⪰ 0 with trace 1. The trace fixes coordinate 0, so rows leave it out."""

    def whole(self, rows: Array) -> Array:
        fixed = np.full((*rows.shape[:-1], 1), self.space.mixed[0], rows.dtype)
        return np.concatenate([fixed, rows], axis=-1)

    def project(self, rows: Array) -> Array:
        return self.space.map_spectrum(self.whole(rows), onto_simplex)[..., 1:]


class Measurements(Effects):
    """One effect for each answer, summing to the identity (a POVM)."""

    def balance(self, rows: Array) -> Array:
        return rows - (rows.sum(axis=1, keepdims=True) - self.space.identity) / rows.shape[1]

    def finish(self, rows: Array) -> Array:
        # Balancing can leave small negative eigenvalues. Mixing in I/Z lifts them and keeps the sum.
        rows = self.balance(rows)
        n, outcomes, size = rows.shape
        lowest = self.space.eigenvalues(rows.reshape(-1, size)).reshape(n, -1).min(axis=1)
        deficit = np.maximum(-lowest, 0)[:, None, None]
        return (rows + deficit * self.space.identity) / (1 + outcomes * deficit)
