"""What people call their columns and files, and how plainly a name says a role."""

from __future__ import annotations

import re
from functools import lru_cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


USER = _set(
    "user customer cust reviewer respondent member person people rater visitor client participant buyer "
    "shopper listener viewer reader player student voter diner critic taster judge account profile guest "
    "subscriber patron employee household uid steamid usuario utilisateur benutzer nutzer kunde cliente"
)
ITEM = _set(
    "item product prod movie film book artist song track album business game app recipe dish restaurant "
    "anime joke article video show beer wine hotel place venue listing course podcast stock content "
    "clothing asin isbn sku iid upc ean producto produit produkt artikel pelicula película"
)
ID = _set("id identifier key no nr num number code uuid guid idx index")
_IDS_BY_THEMSELVES = _set("uid steamid asin isbn sku iid upc ean")
_NAME = _set("name title label description")
_WEAK = {USER: _set("author email mail login session"), ITEM: _set("title description")}
RATING = _set(
    "rating rate star score overall grade vote preference liked like recommended recommend point "
    "answer response verdict opinion bewertung note nota valoracion valoración puntuacion"
)
_SECOND_CHOICE_RATING = RATING - _set("rating star score overall")
COUNT = _set(
    "count play playcount listen click view quantity qty purchase weight hour minute playtime visit "
    "frequency freq unit order download"
)
TIME = _set("time timestamp date datetime ts created updated datum fecha when submitted")
TAG = _set(
    "tag genre category keyword topic theme style cuisine type kind department aisle subcategory shelf "
    "shelve mood region course diet brand label"
)
ATTRIBUTE = _set(
    "age gender sex occupation job income education country region city state location segment nationality"
)
PRIVATE = _set("zip zipcode postcode postal phone telephone email mail address ip url link name password")
SUMMARY = _set("total sum average avg mean median subtotal")
MONEY = _set("price cost revenue amount discount tax fee sale profit")
EVENT = _set("review order invoice transaction row record event rating response comment unnamed column")
_FILLER = _set("my the of is given value raw n num number total times forever played overall")
_KNOWN = USER | ITEM | RATING | COUNT | TIME | TAG | ATTRIBUTE | PRIVATE | EVENT | _NAME | MONEY | {"id"}
_JOINED = re.compile(r"(.+?)(id|name|code|title|rating|date|time)")


@lru_cache(maxsize=2**14)
def words(name: str) -> tuple[str, ...]:
    """The singular words of a name: "userID", "User-Id" and "userids" are all ("user", "id")."""
    found: list[str] = []
    for word in re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()):
        stem = re.sub("s$", "", word)
        stem = next((s for s in (word, stem, re.sub("ies$", "y", word), word[:-2]) if s in _KNOWN), stem)
        stem = word if stem not in _KNOWN and not _JOINED.fullmatch(stem) else stem
        stem = word if stem == word[:-2] and not word.endswith("es") else stem
        joined = _JOINED.fullmatch(stem)
        found += joined.groups() if joined and stem not in _KNOWN and joined[1] in _KNOWN else [stem]
    return tuple(found)


def spaced(text: str) -> str:
    """Single ordinary spaces. A Mac's no-break space reads as "Ê" in Windows-1252, even in mid-word."""
    return " ".join(re.sub("(?<=[a-z.,:])Ê", " ", text).split())


def key(name: str) -> str:
    """Equal for two spellings of one name."""
    return "".join(words(name))


def has(name: str, vocabulary: frozenset[str] | set[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def only(name: str, vocabulary: frozenset[str] | set[str]) -> bool:
    return bool(words(name)) and vocabulary.issuperset(words(name))


def is_known(name: str) -> bool:
    """Whether a cell reads as a column's name."""
    return only(name, _KNOWN | ID | {"value"}) and has(name, _KNOWN | {"value"})


def is_id(name: str) -> bool:
    return bool(words(name)) and (words(name)[-1] in ID or words(name)[0] == "id")


def as_owner(name: str, owner: frozenset[str]) -> int:
    """How plainly a name identifies a USER or an ITEM: 4 an id, 3 the bare word, 2 a name, 1 a hint."""
    if has(name, owner) and only(name, owner | ID | _NAME | {"review", "author", "e"}):
        return 2 if has(name, _NAME) else 4 if has(name, ID | _IDS_BY_THEMSELVES) else 3
    if has(name, _WEAK[owner]) and only(name, _WEAK[owner] | ID | {"name", "address", "e"}):
        return 2 if has(name, ID) else 1
    return 0


def as_rating(name: str) -> int:
    """3 for "rating", 2 for "book rating", 1 for "vote", and 0 for "average rating" or "rating date"."""
    qualifiers = USER | ITEM | (_FILLER - _set("n num number total times")) | {"review"}
    plain = re.sub(r"\(.*\)|\[.*\]|\d+\s*(-|–|to)\s*\d+|out of \d+", "", name)
    if not has(plain, RATING) or not only(plain, RATING | qualifiers):
        return 0
    if not has(plain, RATING - _SECOND_CHOICE_RATING):
        return 1
    return 2 if has(plain, ITEM) else 3


def as_count(name: str) -> int:
    if not has(name, COUNT) or not only(name, COUNT | _FILLER | ITEM | {"ordered", "sold", "listening"}):
        return 0
    return 0 if is_id(name) else 2 if has(name, {"quantity", "qty", "count", "play"}) else 1


def as_time(name: str) -> int:
    """A rating's own time beats the time of an edit; dates of birth or release are no rating's time."""
    others = _set("birth release released publication published ship zone spent play duration prep cook")
    if has(name, others) or not (has(name, TIME) or words(name)[-1:] in [("at",), ("on",)]):
        return 0
    return 1 if has(name, {"updated"}) or not has(name, TIME) else 3 if has(name, {"unix", "timestamp"}) else 2


def as_title(name: str) -> int:
    """How plainly a column of a catalogue holds its items' names."""
    if has(name, {"name", "title"}) and only(name, ITEM | {"name", "title", "primary", "display"}):
        return 3
    if only(name, ITEM - _IDS_BY_THEMSELVES) or (has(name, {"title"}) and not has(name, EVENT)):
        return 2
    return int(has(name, _NAME) and only(name, ITEM | _NAME))


def is_tag(name: str) -> bool:
    extras = _set("name value list main sub primary top level 1 2 3 id")
    return has(name, TAG) and only(name, TAG | ITEM | extras) and not as_owner(name, ITEM) > 3


def short_attribute(name: str) -> str:
    """A name to stand before a colon: "How would you rate your level of skill?" gives "Level of skill"."""
    text = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_|\s*\(.*?\)", " ", name).split()).strip("?:. ") or name
    text = re.sub(r"(?i)^.*\b(your|are you|do you|have you)\s+|^(user|customer)\s+(?=\w)", "", text)
    if len(text) > 32:
        text = re.split(r",| (?:from|with|when|that|which|for) ", text)[0]
    if len(text) > 32:
        text = text[:32].rsplit(" ", 1)[0] + "…"
    return text[:1].upper() + text[1:]
