"""Which columns stay out of a report unless the user says otherwise. In doubt, a column is private."""

import numpy as np
import pandas as pd

from qviz.columns.column import Column
from qviz.dataset import Dataset, Side
from qviz.reading import names
from qviz.reading.glossary import with_english

FEWEST_PEOPLE = 10  # in a group; a smaller one says more about its individuals than about what they share
MOST_RARE = 0.1  # of the people may have a value that too few share, before the column as a whole singles people out
JUDGED = 2000  # of the commonest values


def _words(text: str) -> frozenset[str]:
    return frozenset(form for word in text.split() for form in (word, word + "s"))


_CONTACT = names.PRIVATE - {"name", "url", "link"} | _words(
    "street mobile tel fax contact surname forename firstname lastname fullname nickname username login birth "
    "birthday birthdate born dob ssn passport iban card latitude longitude lat lon lng"
)
_STAFF = _words("owner manager buyer seller employee staff rep agent assignee by person recipient clerk cashier")
_TRADE_SECRETS = _words(
    "cost cogs margin markup profit wholesale supplier vendor commission royalty revenue sale stock inventory "
    "purchase buying internal confidential secret private"
)
_REMARKS = _words("note comment remark memo feedback message")
_SENSITIVE = _words(
    "income salary wage debt credit balance religion faith ethnicity ethnic race health diagnosis condition "
    "disability medication pregnant orientation sexuality political party union criminal"
)
# Catalogues publish these, though their values look like people's names.
_PUBLISHED = names.TAG | _words(
    "author writer artist director actor cast star composer performer narrator illustrator translator creator "
    "designer publisher studio maker manufacturer band album series collection country city state language colour "
    "color material platform format origin winery brewery grape variety varietal"
)
_PERSONAL_NAME = r"(?:[A-ZÀ-Þ][a-zß-ÿ'’-]+|[A-Z]\.)(?:,? (?:van |von |de |der )*[A-ZÀ-Þ][\w'’.-]*){1,2}"
_CONTACT_DETAIL = (
    r"\S@\S+\.\w"  # an e-mail address
    r"|^\+\d[\d ().-]{7,}$|^\(?\d{2,5}[ ).-]+\d{3,4}[ .-]\d{3,4}$"  # a telephone number
    r"|^[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}$|^[A-Z]\d[A-Z] \d[A-Z]\d$|^\d{5}-\d{4}$"  # a postcode
    r"|^\d+\w? .*\b(?:Street|St|Road|Rd|Avenue|Ave|Lane|Drive|Way)\b"  # a street
)


def are_people(data: Dataset, side: Side) -> bool:
    """Whether a side holds the source's users. After a swap, those are the items."""
    return (side == "users") != data.swapped


def why_private(column: Column, data: Dataset) -> str:
    """The reason to keep a column out of reports by default; empty if there is none."""
    heading = with_english(f"{column.source} {column.name}")
    if not column.countable:
        return "It is free text" if column.kind == "text" else "It holds ids, links or contact details"
    if names.has(heading, _CONTACT):
        return "It may identify a person"
    if not are_people(data, column.side) and names.has(heading, _TRADE_SECRETS):
        return "It may be a trade secret"
    if names.has(heading, _REMARKS):
        return "It is free text"
    labels = pd.Index([], dtype="str") if column.values is None else column.values.labels
    if labels.str.contains(_CONTACT_DETAIL).any():
        return "It holds contact details"
    if _names_people(heading, labels[:JUDGED], data):
        return "It may name people"
    return _of_people(column, heading) if are_people(data, column.side) else ""


def _names_people(heading: str, labels: pd.Index, data: Dataset) -> bool:
    if not len(labels):
        return False
    if names.has(heading, _STAFF):
        return True
    people = data.ids("items" if data.swapped else "users")
    if (people.get_indexer(labels[~labels.str.fullmatch(r"\d+")]) >= 0).sum() > len(labels) / 2:
        return True
    if names.has(heading, _PUBLISHED | names.ATTRIBUTE):
        return False
    return names.has(heading, names.USER | {"name"}) or bool(np.mean(labels.str.fullmatch(_PERSONAL_NAME)) > 0.6)


def _of_people(column: Column, heading: str) -> str:
    if names.has(heading, _SENSITIVE | names.MONEY | {"spend", "spent", "turnover"}):
        return "It is sensitive"
    if column.style.form == "date":
        return "A date could single someone out"
    if column.numbers is not None and column.style.form != "age" and np.nanmedian(column.numbers) >= 10_000:
        return "Such large numbers may be postcodes, accounts or earnings"
    sizes = column.groups.sizes
    if sizes[sizes < FEWEST_PEOPLE].sum() > MOST_RARE * sizes.sum():
        return "Its rare values could single someone out"
    return ""
