"""Added values on the scale of the data that they join. A file on another scale is converted only on request."""

from dataclasses import replace

import numpy as np

from qviz.dataset import Array, Dataset, InputError, Scale
from qviz.reading import Options, Question
from qviz.reading.merging import Pairs
from qviz.words import counted, listed

ANY_NUMBER = (-1e18, 1e18, 0.0)  # a scale on which the reader questions nothing, so that it is done here
STEPS = (1, 0.5, 0.25, 0.1)  # as the reader tries them
USUAL_TOPS = (1, 5, 7, 10, 20, 100)  # of rating scales
# Were the file on the data's scale, the chance of so many low ratings. It is tiny since one person's go together.
TOO_UNLIKELY = 1e-15


def reading_scale(scale: Scale) -> tuple[float, ...] | tuple[str, ...] | str:
    """The "scale" option that reads cells as this scale's own were read."""
    return "counts" if scale.kind == "counts" else scale.labels or ANY_NUMBER


def on_scale(rows: Pairs, data: Dataset, given: Options, source: str, notes: list[str]) -> Pairs:
    """The rows, with values on the data's scale, and with that scale: finer or wider where they need it.

    `given.scale` is the file's own range, to convert from, or "ratings" to take its values as they are.
    """
    scale, values = data.scale, rows.values
    if scale.kind == "counts" or scale.labels:
        if given.scale not in (None, reading_scale(scale), scale.kind):
            raise InputError(f'The data has {scale.describe()}, so added values have no other "scale". Leave it out.')
        return replace(rows, scale=scale)
    if isinstance(given.scale, tuple) and not isinstance(given.scale[0], str):
        low, high = float(given.scale[0]), float(given.scale[1])
        values = _converted(values, low, high, scale, source)
        notes.append(f"Converted the ratings of {source} from {low:g}–{high:g} to {scale.low:g}–{scale.high:g}.")
    elif given.scale is None:
        _check_range(values, data, given, source)
    elif given.scale != "ratings":
        raise InputError(f'The data has {scale.describe()}. Give "scale" as the range of {source}, or as "ratings".')
    low, high = min(scale.low, float(values.min())), max(scale.high, float(values.max()))
    offsets = np.append(np.unique(values), [scale.low, scale.low + scale.step]) - low
    steps = [step for step in (scale.step, *STEPS) if 0 < step <= scale.step]
    step = next((step for step in steps if np.allclose(offsets / step, np.round(offsets / step), 0, 1e-6)), 0)
    if (low, high, step) != (scale.low, scale.high, scale.step):
        scale = Scale("ratings", low, high, float(step))
        notes.append(f"To hold the values of {source}, the scale is now {scale.describe()}.")
    return replace(rows, values=values, scale=scale)


def _converted(values: Array, low: float, high: float, scale: Scale, source: str) -> Array:
    if (off := (values < low) | (values > high)).any():
        raise InputError(f'{values[off][0]:g} in {source} lies outside {low:g} to {high:g}. Change the "scale" option.')
    above = (values - low) / (high - low) * (scale.high - scale.low)
    return np.asarray(scale.low + (np.floor(above / scale.step + 0.5) * scale.step if scale.step else above))


def _check_range(values: Array, data: Dataset, given: Options, source: str) -> None:
    """Ask about values beyond the scale, and about a file that uses only its lower half."""
    scale, top = data.scale, float(values.max())
    off = (values < scale.low) | (values > scale.high)
    is_low = top <= (scale.low + scale.high) / 2 and len(np.unique(values)) > 2
    if not off.any() and not (is_low and np.mean(data.values <= top) ** len(values) < TOO_UNLIKELY):
        return
    high = next((float(usual) for usual in USUAL_TOPS if usual >= top), top)
    lows = [low for low in dict.fromkeys([1.0, 0.0, float(values.min())]) if low <= values.min() and low < high]
    answers: dict[str, dict[str, object]] = {
        f"The file runs from {low:g} to {high:g}: convert it": {"scale": (low, high)} for low in lows[:2]
    }
    answers["Take the values as they are"] = {"scale": "ratings"}
    problem = f"The ratings of {source} reach only {top:g}"
    if off.any():
        odd = [f"{value:g}" for value in np.unique(values[off])]
        problem = f"{source} has {listed(odd)} ({counted(off.sum(), 'row')})"
        answers[f"Not rated: {listed(odd)}"] = {"missing": (*given.missing, *odd)}
    raise Question(
        f'{problem}, but the data has {scale.describe()}. If the file is on another scale, give its range as "scale" '
        'to convert it. Otherwise set "scale" to "ratings" to take its values as they are, or add any that mean '
        '"not rated" to "missing".',
        "scale",
        answers,
    )
