"""Texts become counts of documents × words, the documents standing as users and the words as items."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePosixPath

import pandas as pd
import pyarrow as pa

from qviz.dataset import InputError
from qviz.reading import limits
from qviz.reading.columns import Column
from qviz.reading.formats import Document, from_frame
from qviz.reading.tables import Table
from qviz.reading.triples import Triples

NOTE = "Counted the words of each document, in lower case, without numbers and common English words."


def document_table(documents: Sequence[Document]) -> Table:
    """A row for each document. Its folder, where they differ, becomes an attribute."""
    folders = [str(PurePosixPath(document.name).parent) for document in documents]
    frame = pd.DataFrame({"id": [d.name for d in documents], "text": [d.text for d in documents]})
    return from_frame("documents", frame.assign(folder=folders) if len(set(folders)) > 1 else frame)


def count_words(table: Table, text: str, documents: Column) -> Triples:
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
