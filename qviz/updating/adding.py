"""New ratings added to data: `qviz.add_ratings`."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from qviz.dataset import Dataset, InputError
from qviz.models.refitting import check_same_items
from qviz.reading import File, Options, Source
from qviz.updating.added_details import details_note, with_earlier_details
from qviz.updating.added_rows import AddingReader
from qviz.updating.like_first import like_first
from qviz.words import counted, listed


@dataclass(frozen=True)
class Addition:
    data: Dataset  # the earlier data itself, if nothing was new
    summary: str  # what was added, replaced and ignored
    notes: tuple[str, ...]  # what else the reader assumed or left out


def add_ratings(data: Dataset, source: Source, **options: Any) -> Dataset:
    """Data with more ratings, which are read as the first were.

    Args:
        data: The ratings so far. They stay as they are.
        source: Whatever `qviz.read` takes: only the new ratings or a whole new export, with any files about items
            and users.
        options: Those of `qviz.read`, where these files differ from the first. Here `scale` is the files' own range,
            which is converted to the data's, and `repeats` says what becomes of a pair that the data has too.

    Returns:
        All the ratings, with the same edits. Its `notes` end with what was added, replaced and ignored.

    Raises:
        InputError: If the files cannot be read, are on another scale, or are about other users and items.
    """
    if not isinstance(data, Dataset):
        raise InputError(f"add_ratings needs a Dataset, not a {type(data).__name__}. Make one with qviz.read.")
    known = [field.name for field in fields(Options)]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(f"There is no option {listed(unknown)}. The options are {', '.join(known)}.")
    addition = add(data, source, Options(**options))
    return replace(addition.data, notes=(*data.notes, *addition.notes, addition.summary))


def add(data: Dataset, source: Source, given: Options) -> Addition:
    """What `add_ratings` does, with the account of it apart."""
    parts = list(source) if isinstance(source, list | tuple) else [source]
    _check_sources(data, parts, given)
    reader = AddingReader(data, like_first(data, parts, given), given)
    reading = reader.read(parts)
    if reader.outcome is None and reader.options.user is False:  # its rows would pass for the first users'
        return Addition(data, _summary(reader, data, data), ())
    check_same_items(data, reading.data, "Open these files as other data.")
    new = with_earlier_details(reading.data, data, () if data.swapped else reading.options.attributes or ())
    summary = " ".join(filter(None, [_summary(reader, data, new), details_note(data, new)]))
    # A file about this week's new items is not meant to have the others.
    notes = tuple(note for note in new.notes if " lacks " not in note or " rated " not in note)
    notes = tuple(note for note in notes if note not in data.notes)
    if new.digest == data.digest:
        return Addition(data, summary, ())
    added = tuple(dict.fromkeys([*data.added, *reader.fingerprints.values()]))
    own = {name: getattr(data, name) for name in ("name", "simulated", "edits", "read_with")}
    return Addition(replace(new, notes=(*data.notes, *notes, summary), added=added, **own), summary, notes)


def is_summary(note: str) -> bool:
    """Whether one of the data's notes is the account of an addition."""
    return note.startswith(("From ", "Ignored "))


def _check_sources(data: Dataset, parts: list[Any], given: Options) -> None:
    if not len(data):
        raise InputError("This data has no ratings to add to. Read the files with qviz.read.")
    if given.swap and not data.swapped:
        raise InputError('Added files are swapped if the first were, and otherwise not. Leave out "swap".')
    for part in parts:
        name = part.name if isinstance(part, File | Path) else part if isinstance(part, str) else ""
        if isinstance(part, Dataset) or name.lower().endswith(".qviz"):
            raise InputError("Only files or tables of ratings can be added, and not data that qviz has already read.")


def _summary(reader: AddingReader, old: Dataset, new: Dataset) -> str:
    repeated = [name for name in reader.fingerprints if name not in reader.sources]
    sentences = [f"Ignored {name}, which was added before." for name in repeated]
    if not (outcome := reader.outcome):
        return " ".join(sentences)
    more = {"new user": new.n_users - old.n_users, "new item": new.n_items - old.n_items}
    newcomers = " and ".join(counted(count, noun) for noun, count in more.items() if count)
    # Net of what the minimums leave out, and of counts that fell to nothing; the notes count those.
    added = len(new) - len(old)
    parts = [f"added {counted(added, 'rating')}" + (f", with {newcomers}" if newcomers else "")] if added > 0 else []
    if outcome.changed:
        parts.append(
            f"added to {counted(outcome.changed, 'count')}" if outcome.adds_up else f"replaced {outcome.changed:,}"
        )
    if outcome.known:
        parts.append(f"ignored {outcome.known:,} that the data already had")
    if outcome.outdated:
        parts.append(f"ignored {outcome.outdated:,} in favour of the data's own")
    source = listed(reader.sources).replace('"', "")
    sentences.append(f"From {source}: {'; '.join(parts) or 'nothing was added'}.")
    if outcome.rule and (outcome.changed or outcome.outdated or old.scale.kind == "counts"):
        sentences.append(f"Where a user and item were there already, {outcome.rule}.")
    return " ".join(sentences)
