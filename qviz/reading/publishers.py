"""What publishers say about their files, and the files themselves do not."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from qviz.reading import names
from qviz.reading.columns import Column
from qviz.reading.tables import Table


@dataclass(frozen=True)
class Layout:
    columns: tuple[str, ...]
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # column -> code -> meaning


_GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror "
    "Musical Mystery Romance Sci-Fi Thriller War Western"
)
_OCCUPATIONS = (
    "other,academic/educator,artist,clerical/admin,college/grad student,customer service,doctor/health care,"
    "executive/managerial,farmer,homemaker,K-12 student,lawyer,programmer,retired,sales/marketing,scientist,"
    "self-employed,technician/engineer,tradesman/craftsman,unemployed,writer"
)
_AGES = {"1": "under 18", "18": "18–24", "25": "25–34", "35": "35–44", "45": "45–49", "50": "50–55", "56": "56+"}
_GENDERS = {"F": "female", "M": "male"}
_LAYOUTS = {  # GroupLens' headerless side files, by name and separator
    ("u.item", "|"): Layout(("movie id", "title", "release date", "video date", "url", *_GENRES.split())),
    ("u.user", "|"): Layout(("user id", "age", "gender", "occupation", "zip code"), {"gender": _GENDERS}),
    ("movies.dat", "::"): Layout(("movie id", "title", "genres")),
    ("tags.dat", "::"): Layout(("user id", "movie id", "tag", "timestamp")),
    ("users.dat", "::"): Layout(
        ("user id", "gender", "age", "occupation", "zip code"),
        {
            "gender": _GENDERS,
            "age": _AGES,
            "occupation": {str(code): job for code, job in enumerate(_OCCUPATIONS.split(","))},
        },
    ),
}
_ENCODINGS = {"food-world-cup-data.csv": "mac-roman"}  # FiveThirtyEight's survey
_TYPED = re.compile(r"(.+):(token|float)(_seq)?")  # RecBole's headers; a sequence is separated by spaces


def legacy_encoding(name: str) -> str:
    """The encoding of a file that is not Unicode."""
    return _ENCODINGS.get(PurePosixPath(name).name, "windows-1252")


def declared(name: str, separator: str | None, width: int) -> Layout | None:
    """The layout of a headerless file whose name, separator and width all match a publisher's."""
    layout = _LAYOUTS.get((PurePosixPath(name).name, separator or ""))
    return layout if layout and len(layout.columns) == width else None


def decoded(table: Table, layout: Layout) -> Table:
    """A table of a declared layout, with words in place of its codes."""
    columns = dict(table.columns)
    for title, meanings in layout.codes.items():
        columns[title] = Column.of(table[title].codes, [meanings.get(code, code) for code in table[title].labels])
    note = f"{table.name} has no header; its columns were named as GroupLens documents them."
    return replace(table, columns=columns).noting(note)


def untyped(table: Table) -> Table:
    """A table whose headers all end in a type, as in "genre:token_seq", without those."""
    typed = [match for title in table.columns if (match := _TYPED.fullmatch(title))]
    if len({match[1] for match in typed}) < len(table.columns):
        return table
    columns = {}
    for match in typed:
        column, is_list = table[match[0]], match[3] and not names.as_title(match[1])
        columns[match[1]] = Column.of(column.codes, column.labels.str.replace(" ", "|")) if is_list else column
    return replace(table, columns=columns)
