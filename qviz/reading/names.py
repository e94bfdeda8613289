"""What people call their columns and files, and how plainly a name says a role."""

from __future__ import annotations

import re
from functools import lru_cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


USER = _set(
    "user customer cust reviewer respondent member person people rater visitor client participant buyer "
    "shopper listener viewer reader player student learner voter diner critic taster judge account profile guest "
    "subscriber patron household uid usuario utilisateur benutzer nutzer kunde kunden cliente"
)
ITEM = _set(
    "item product prod movie film book artist song track album business game app recipe dish restaurant "
    "anime joke article video show beer wine hotel place venue listing course podcast stock content "
    "clothing asin isbn sku iid upc ean gtin producto produit produkt artikel pelicula película"
)
OWNERS = {"user": USER, "item": ITEM}
# How plainly a name says whose column it is: "author", "user name", "user", "user id".
HINT = 1  # the word often means something else
NAME = 2  # two owners may share a name
WORD = 3  # the column may hold an id or a name
KEY = 4  # an id stands for one owner
ID = _set("id identifier key no nr num number nummer code uuid guid idx index handle slug")
_IDS_BY_THEMSELVES = _set("uid asin isbn sku iid upc ean gtin")
_NAME = _set("name title label description")
_FOREIGN_TITLE = _set(
    "titel bezeichnung artikelbezeichnung produktbezeichnung nom titre libellé désignation "
    "nombre título nome titolo naam"
)
_HINTS = {"user": _set("author email mail login session employee who u"), "item": _set("title description what i")}
_EMAIL_KINDS = _set("billing shipping contact primary work home personal")  # unlike "email opt-in", still an address
_PLAIN_RATING = _set("rating star score overall")
RATING = _PLAIN_RATING | _set(
    "rate grade vote preference liked like recommended recommend point answer response verdict opinion feedback "
    "label target bewertung note nota valoracion valoración puntuacion"
)
QUANTITY = _set("quantity qty menge anzahl cantidad quantité")
COUNT = QUANTITY | _set(
    "count play listen click view purchase weight hour minute playtime visit frequency freq unit order download"
)
ACTION = _set("event action behavior behaviour interaction activity")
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
BASKET = _set("order invoice transaction receipt basket cart session")
RECORD = (BASKET - {"session"}) | _set("review row line record event rating response comment unnamed column")
_FILLER = _set("my your the of is given value raw played overall")
_KNOWN = USER | ITEM | RATING | COUNT | TIME | TAG | ATTRIBUTE | PRIVATE | RECORD | ACTION | _NAME | MONEY | {"id"}
_GLUED = re.compile(r"(.+?)(id|nr|nummer|name|code|title|rating|date|time|count|item)s?")


def split(name: str) -> list[str]:
    """The words of a name in lower case, whether spaces, marks or capitals part them."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def singular(word: str) -> str:
    """The known word that this is a plural of, or else the word itself."""
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
    return next((form for form in forms if form in _KNOWN), word)


@lru_cache(maxsize=2**16)
def words(name: str) -> tuple[str, ...]:
    """The singular words of a name: "userID", "User-Id" and "userids" are all ("user", "id")."""
    found: list[str] = []
    for word in map(singular, split(name[:200])):  # a longer one is a text, and its start shows that
        glued = _GLUED.fullmatch(word)
        found += glued.groups() if glued and word not in _KNOWN and glued[1] in _KNOWN else [word]
    return tuple(found)


def key(name: str) -> str:
    """Equal for two spellings of one name."""
    return "".join(words(name))


def has(name: str, vocabulary: frozenset[str] | set[str]) -> bool:
    """Whether any word of a name is in the vocabulary."""
    return not vocabulary.isdisjoint(words(name))


def only(name: str, vocabulary: frozenset[str] | set[str]) -> bool:
    """Whether every word of a name is in the vocabulary."""
    return bool(words(name)) and vocabulary.issuperset(words(name))


def is_known(name: str) -> bool:
    """Whether a cell reads as a column's name."""
    return only(name, _KNOWN | ID | {"value"}) and has(name, _KNOWN | {"value"})


def is_id(name: str) -> bool:
    """Whether a name ends like an id's, or starts with “id”."""
    return bool(words(name)) and (words(name)[-1] in ID or words(name)[0] == "id")


def says_something(name: str) -> bool:
    """Whether any word of a name has a meaning here."""
    return has(name, _KNOWN | SUMMARY | {"year", "month", "day"}) and not has(name, {"column", "unnamed"})


def as_owner(name: str, side: str) -> int:
    """How plainly a name identifies the "user" or the "item": KEY, WORD, NAME, HINT or 0."""
    owner = OWNERS[side]
    contact = {"e", "email", "mail", "address"} if side == "user" else set()
    if has(name, owner) and only(name, owner | ID | _NAME | contact | {"review", "author", "line"}):
        if has(name, _NAME | contact):
            return NAME if not has(name, {"address"}) or has(name, {"email", "mail"}) else 0
        if has(name, ID | _IDS_BY_THEMSELVES):
            return KEY
        return HINT if split(name)[-1] != singular(split(name)[-1]) else WORD  # "members" is likelier a count
    if has(name, _HINTS[side]) and only(name, _HINTS[side] | ID | contact | {"name"}):
        return HINT
    # An id or an address with some word of its own: "parent ASIN", "customer unique id", "billing email".
    qualified = (
        has(name, owner) and (is_id(name) or has(name, _IDS_BY_THEMSELVES)) and not has(name, _KNOWN - owner - ID)
    )
    email = words(name)[-1:] == ("email",) or (has(name, {"email", "mail"}) and only(name, contact | _EMAIL_KINDS))
    return HINT if qualified or (side == "user" and email) else 0


def as_rating(name: str) -> int:
    """3 for "rating", 2 for "book rating", 1 for "vote", and 0 for "average rating" or "rating date"."""
    plain = re.sub(r"\(.*\)|\[.*\]|\d+\s*(-|–|to)\s*\d+|out of \d+", "", name[:200])
    if not has(plain, RATING) or not only(plain, RATING | USER | ITEM | _FILLER | {"review"}):
        return 0
    if not has(plain, _PLAIN_RATING):
        return 1
    return 2 if has(plain, ITEM) else 3


def as_count(name: str) -> int:
    """2 for "line quantity" or "plays", 1 for "views", and 0 for "order number"."""
    if has(name, QUANTITY) and not has(name, MONEY | {"stock", "inventory", "available"}):
        return 2
    if is_id(name) or not has(name, COUNT) or not only(name, COUNT | _FILLER | ITEM | _set("n num number total sold")):
        return 0
    return 2 if has(name, {"count", "play"}) else 1


def as_time(name: str) -> int:
    """A rating's own time beats the time of an edit; dates of birth or release are no rating's time."""
    others = _set("birth release released publication published ship zone spent play duration prep cook")
    if has(name, others) or not (has(name, TIME) or words(name)[-1:] in [("at",), ("on",)]):
        return 0
    return 1 if has(name, {"updated"}) or not has(name, TIME) else 3 if has(name, {"unix", "timestamp"}) else 2


def as_title(name: str) -> int:
    """How plainly a column of a catalogue holds its items' names."""
    if has(name, {"name", "title"}) and only(name, ITEM | {"name", "title", "primary", "display", "line"}):
        return 3
    if has(name, _FOREIGN_TITLE) and only(name, ITEM | _FOREIGN_TITLE | _set("de du del do")):
        return 2
    if only(name, ITEM - _IDS_BY_THEMSELVES) or (has(name, {"title"}) and not has(name, RECORD)):
        return 2
    return int(has(name, _NAME) and only(name, ITEM | _NAME))


def is_tag(name: str) -> bool:
    """Whether a name says that its column holds tags, such as genres or categories."""
    extras = _set("name value list main sub primary top level 1 2 3 id")
    return has(name, TAG) and only(name, TAG | ITEM | extras) and as_owner(name, "item") != KEY


def short_attribute(name: str) -> str:
    """A name to stand before a colon: "How would you rate your level of skill?" gives "Level of skill"."""
    text = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_|\s*\(.*?\)", " ", name).split()).strip("?:. ") or name
    text = re.sub(r"(?i)^.*\b(your|are you|do you|have you)\s+|^(user|customer)\s+(?=\w)", "", text)
    if len(text) > 32:
        text = re.split(r",| (?:from|with|when|that|which|for) ", text)[0]
    if len(text) > 32:
        text = text[:32].rsplit(" ", 1)[0] + "…"
    return text[:1].upper() + text[1:]
