"""Texts become counts of documents × words, the documents standing as users and the words as items."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import pandas as pd
import pyarrow as pa

from qviz.dataset import InputError
from qviz.reading import limits
from qviz.reading.columns import Column
from qviz.reading.formats.frames import from_frame
from qviz.reading.tables import Table
from qviz.reading.triples import Triples

NOTE = "Counted the words of each document, in lower case, without numbers and common English words."
_SAMPLE_BYTES = 2**18  # thousands of lines: enough to tell prose from a table


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    notes: tuple[str, ...]


def is_prose(text: bytes) -> bool:
    """Whether text is sentences rather than a table."""
    lines = [line for line in text[:_SAMPLE_BYTES].decode(errors="ignore").splitlines() if line.strip()]
    tokens = " ".join(lines).split()
    wordy = sum(token.strip(".,;:!?\"'()’“”").isalpha() for token in tokens)
    tabular = sum(bool(re.search(r"\S\t|::|\||[,;][^\s\d]|[,;]\d+[,;]", line)) for line in lines)
    return wordy > 0.7 * len(tokens) and len(tokens) > 3 * len(lines) and tabular < len(lines) / 2


def document_table(documents: Sequence[Document]) -> Table:
    """A row for each document. Its folder, where they differ, becomes an attribute."""
    folders = [str(PurePosixPath(document.name).parent) for document in documents]
    frame = pd.DataFrame({"id": [d.name for d in documents], "text": [d.text for d in documents]})
    table = from_frame("documents", frame.assign(folder=folders) if len(set(folders)) > 1 else frame)
    return table.noting(*(note for document in documents for note in document.notes))


def count_words(table: Table, text: str, documents: Column) -> Triples:
    """How often each document has each word of the column `text`, less English stop words."""
    from sklearn.feature_extraction.text import CountVectorizer

    vectoriser = CountVectorizer(stop_words="english", token_pattern=r"\b[^\W\d_]{2,}\b")
    try:
        counts = vectoriser.fit_transform(table[text].texts).tocoo()
    except ValueError as error:
        raise InputError(f'"{text}" of {table.name} has no words. Set "text" to a column with text.') from error
    limits.check_ratings(counts.nnz, table.name)
    users = Column.of(documents.codes[counts.row], documents.labels)
    words = Column.of(counts.col, pd.Index(vectoriser.get_feature_names_out(), dtype="str"))
    return Triples(table, users, words, Column(pa.array(counts.data)), rows=counts.row)
