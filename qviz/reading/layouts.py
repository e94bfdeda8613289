"""Column names for GroupLens' headerless side files, whose meaning is written only in their READMEs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath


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
_LAYOUTS = {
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


def declared(name: str, separator: str | None, width: int) -> Layout | None:
    """The layout of a headerless file whose name, separator and width all match a publisher's."""
    layout = _LAYOUTS.get((PurePosixPath(name).name, separator or ""))
    return layout if layout and len(layout.columns) == width else None
