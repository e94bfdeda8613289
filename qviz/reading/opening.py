"""Open everything in a source, and decide what to do about files that give no table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from qviz.dataset import InputError
from qviz.reading.documents import document_table
from qviz.reading.files import NotATable, Part, gather
from qviz.reading.formats import Document, from_frame, open_entry
from qviz.reading.limits import TooLarge
from qviz.reading.options import Options
from qviz.reading.outcome import Question, TableReading
from qviz.reading.tables import Table

_IGNORED = 'The "ignore" option names it.'


@dataclass(frozen=True)
class OpenTables:
    tables: list[Table]
    from_documents: bool  # then the one table has a row for each file


def open_all(parts: Sequence[Part], options: Options, readings: dict[str, TableReading]) -> OpenTables:
    """Every table in the source. `readings` gets an entry for each, and for each file left out."""
    entries = gather(parts)
    frames = [part for part in parts if isinstance(part, pd.DataFrame)]
    found: list[Table | Document] = [
        from_frame(f"DataFrame {n}" if frames[1:] else "DataFrame", frame) for n, frame in enumerate(frames, 1)
    ]
    alone = len(entries) + len(frames) == 1
    reasons = {entry.name: _IGNORED for entry in entries if entry.name in options.ignore}
    damaged = []
    for entry in [entry for entry in entries if entry.name not in reasons]:
        try:
            found += open_entry(entry, options, alone)
        except InputError as error:
            if alone or isinstance(error, TooLarge) or entry.name in (options.tables or ()):
                raise
            reasons[entry.name] = str(error)
            damaged += [] if isinstance(error, NotATable) else [entry.name]
    tables = [table for table in found if isinstance(table, Table)]
    texts = [text for text in found if isinstance(text, Document)]
    # Among many documents, a few can pass for tables, whole or damaged.
    rivals = [table.name for table in tables] + damaged
    from_documents = len(texts) > max(1, 2 * len(rivals)) and all(name.endswith((".txt", ".md")) for name in rivals)
    if from_documents and (rivals or reasons) and options.layout is None:
        return open_all(parts, replace(options, layout="text"), readings)
    if from_documents:
        tables = [document_table(texts)]
    else:
        reasons |= {
            t.name: f"{t.name} is running text. Give two or more such files to count their words." for t in texts
        }
    for table in tables:
        ignored = table.name in options.ignore
        readings[table.name] = table.reading("left out", _IGNORED) if ignored else table.reading("undecided")
    readings |= {name: TableReading(name, "left out", reason) for name, reason in reasons.items()}
    if damaged:  # it might be the ratings, or a part of them, so it is not passed over unasked
        raise Question(
            f'{reasons[damaged[0]]} To read the other files without it, add it to the "ignore" option.',
            "ignore",
            {f"Leave out {damaged[0]}": {"ignore": (*options.ignore, damaged[0])}},
        )
    tables = [table for table in tables if table.name not in options.ignore]
    if not tables:
        why = " ".join(reading.detail for reading in list(readings.values())[:3])
        raise InputError(f"Found no table of ratings. {why or 'Give at least one file with ratings in it.'}")
    return OpenTables(tables, from_documents)
