"""What kind of column some cells are. Each distinct cell is parsed once, and kinds are judged on a sample of them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from qviz.columns.column import Column, Groups
from qviz.columns.numbers import DAY, NumberStyle
from qviz.dataset import Array, InputError, Side
from qviz.numerics.sampling import sample
from qviz.reading import names
from qviz.reading.columns import Column as Cells
from qviz.reading.columns import to_numbers
from qviz.reading.glossary import with_english
from qviz.reading.inference.tagging import PLACEHOLDERS, split_cells
from qviz.reading.times import SPREADSHEET_1970, looks_like_time, seconds

JUDGED = 2000  # distinct cells; enough to tell a share to within a few points
NUMERIC_SHARE = 0.9  # of the filled cells must be numbers; the rest, such as "call us", count as empty
YEARS_SHARE = 0.5  # is enough under a heading such as "vintage", since many wines have none
SHARED = 0.3  # of a category's entries have a value that another row has too; titles and comments fall far short
FEW_VALUES = 60  # a column that is named like an id, such as "language code", is a category with no more than these
LONGEST_VALUE = 60  # letters on average; longer cells are prose, even where they repeat
MOST_DECIMALS = 4  # shown of numbers of ordinary size
ALSO_ALONE = 0.1  # of the parts between commas also fill a cell alone, in a list; in "Portland, OR" none does
LINK = r"://|^www\.|\S@\S+\.\w"
_CODE_WORDS = {"isbn", "asin", "sku", "ean", "upc", "gtin", "uuid", "guid", "barcode", "phone", "telephone", "tel"}
_CODE_WORDS |= {"mobile", "fax", "zip", "zipcode", "postcode", "postal", "iban", "ssn", "ip"}
_YEAR_WORDS = {"year", "yr", "vintage"}
_DATE_WORDS = names.TIME - {"time"} | {
    "signed",
    "signup",
    "joined",
    "registered",
    "since",
    "released",
    "added",
    "listed",
}
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|kr\.?|zł"
_UNIT = r"%(?: ?[vV]ol\.?)?|[^\W\d_]{1,8}(?:/[^\W\d_]{1,3})?\.?"  # such as "% vol", "min" or "g/l"
_AMOUNT = (
    rf"^(?P<sign>[-+]?)\s*(?P<before>{_CURRENCY})?\s*(?P<digits>[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?)"
    rf"(?:[.,][-–])?\s*(?P<after>{_CURRENCY}|{_UNIT})?$"  # "12,–" is a price with no cents
)
_SPACED_THOUSANDS = "[ '’\u00a0\u202f](\\d{3})\\b"
_NAME_ENDING = r",\s*((?:Jr|Sr|Inc|Ltd|LLC|Co|PhD|Ph\.D|M\.D|II|III)\b)"  # this comma parts nothing
_BAND = re.compile(r"(under |less than |below |up to |<)?\W*?(-?\d[\d,]*(?:\.\d+)?)")


def typed(name: str, side: Side, written: pd.Index) -> Column:
    """The column that these cells make, one for each row. Its name helps to tell years, ages and ids."""
    codes, labels = written.factorize()
    blank = np.asarray(labels.str.lower().isin(PLACEHOLDERS - {"none"}))
    counts = np.where(blank, 0, np.bincount(codes, minlength=len(labels)))
    column = Column(name, side, "text", written=written.where(~blank[codes], ""))
    judged = np.flatnonzero(counts)
    judged = judged[sample(len(judged), JUDGED)]
    if not len(judged):
        return column
    some, weights, heading = labels[judged], counts[judged], with_english(name)

    def share(mask: Array | pd.Index) -> float:
        return float(np.average(np.asarray(mask), weights=weights))

    are_years = names.has(heading, _YEAR_WORDS) and share(some.str.fullmatch(r"\d{4}")) >= YEARS_SHARE
    if share(some.str.contains(LINK)) > 0.5 or names.has(heading, _CODE_WORDS):
        return replace(column, kind="code")
    if names.is_id(name):
        if np.count_nonzero(counts) > FEW_VALUES and share(some.str.contains(r"\d")) > 0.5:
            return replace(column, kind="code")
    elif share(some.str.fullmatch(r"0\d[\d ]{2,}")) > 0.02 or share(some.str.fullmatch(r"\d{12,}")) > NUMERIC_SHARE:
        return replace(column, kind="code")  # amounts have no leading zeros, and are seldom all in the billions
    elif are_years or share(np.isfinite(_amounts(some)[0])) >= NUMERIC_SHARE:
        numbers, style = _amounts(labels)
        return _as_number(column, numbers[codes], style)
    elif (dates := _dates(some, labels)) is not None:
        return replace(column, kind="number", numbers=dates[codes], style=NumberStyle("date"))
    if np.mean(pd.Series(some).str.split(r"[|;,>]", regex=True).explode().str.len()) > LONGEST_VALUE:
        return column  # the sample shows that it is prose, which would be slow to take apart
    parts = _parts(name, labels[counts > 0]).set_axis(np.flatnonzero(counts)).explode().dropna().astype("str")
    values = _grouped(parts.str.strip(), codes)
    shared = values.sizes[values.sizes > 1].sum() >= SHARED * values.sizes.sum()
    if len(values.labels) and shared and np.mean(values.labels.str.len()) <= LONGEST_VALUE:
        return replace(column, kind="category", values=in_order(values))
    return _unshared(column, some)


def _unshared(column: Column, some: pd.Index) -> Column:
    """Single words with digits in them are codes, and all else is text."""
    return replace(column, kind="code" if np.mean(some.str.fullmatch(r"\S*\d\S*")) > NUMERIC_SHARE else "text")


def in_order(values: Groups) -> Groups:
    """Bands such as "18–24" go by their first number, with "under 18" first. Other values go by their size."""
    values = values.commonest_first()
    if len(values.labels) > FEW_VALUES:
        return values
    found = [_BAND.match(label.lower()) for label in values.labels]
    if sum(map(bool, found)) < 0.75 * len(found):  # "prefer not to say" may stand among them
        return values
    starts = [np.inf if not band else -np.inf if band[1] else float(band[2].replace(",", "")) for band in found]
    return values.take(np.argsort(starts, kind="stable"), ordered=True)


def _amounts(labels: pd.Index) -> tuple[Array, NumberStyle]:
    """Cells such as "$1,299.00", "12,50 €" or "90 min" as numbers. One in another unit than most is NaN."""
    texts = labels.str.replace("−", "-").str.replace(_SPACED_THOUSANDS, r"\1", regex=True)
    prefix = suffix = ""
    if not texts.str.fullmatch(r"[-+\d.,eE]*").all():
        parts = pd.Series(texts).str.extract(_AMOUNT).fillna("")
        units = parts["before"] + "|" + parts["after"]
        usual = units[units != "|"].mode()
        texts = pd.Index(parts["sign"] + parts["digits"], dtype="str")
        if len(usual) and (units == usual[0]).sum() >= 0.1 * (texts != "").sum():  # a stray "4k" is no unit
            prefix, suffix = usual[0].split("|")
        texts = texts.where(units.isin(["|", f"{prefix}|{suffix}"]), "")
    numbers = _with_likelier_mark(texts.str.lower())
    prefix += " " if prefix[-1:].isalpha() else ""
    return numbers, NumberStyle(prefix=prefix, suffix=suffix if suffix[:1] in ("", "%") else f" {suffix}")


def _with_likelier_mark(texts: pd.Index) -> Array:
    """Numbers by the decimal mark that reads more of them. Where both read all, "1.299" beside "899" is the larger."""
    with_point = to_numbers(texts, ".")
    if not texts.str.contains(r",|\.\d{3}$").any():
        return with_point
    with_comma = to_numbers(texts, ",")
    lead = np.isfinite(with_comma).sum() - np.isfinite(with_point).sum()
    in_thousands = not texts.str.contains(",", regex=False).any() and texts.str.fullmatch(r"\d{2,3}").any()
    return with_comma if lead > 0 or (lead == 0 and in_thousands) else with_point


def _as_number(column: Column, numbers: Array, style: NumberStyle) -> Column:
    known = numbers[np.isfinite(numbers)]
    style = replace(style, decimals=_decimals(known))
    low, high = np.quantile(known[known != 0] if known.any() else known, [0.05, 0.95])
    plain, heading = style == NumberStyle(), with_english(column.name)
    if names.has(heading, names.MONEY) or re.search(_CURRENCY, style.prefix + style.suffix):
        style = replace(style, decimals=max(style.decimals, 2) if style.decimals else 0)
    elif plain and high < 2200 and low >= (1000 if names.has(heading, _YEAR_WORDS) else 1850):
        style = NumberStyle("year")
        numbers = np.where(numbers == 0, np.nan, numbers)  # there was no year 0; exports write it for "unknown"
    elif plain and names.has(heading, {"age"}):
        style = NumberStyle("age")
    elif names.has(heading, _DATE_WORDS) and style.prefix + style.suffix == "":
        if low > 2e4 and high < 6e4:  # a spreadsheet's days, from 1954 to 2064
            numbers, style = (numbers - SPREADSHEET_1970) // 1 * DAY, NumberStyle("date")
        elif low > 1e8 and high < 4e9:  # Unix times
            numbers, style = numbers // DAY * DAY, NumberStyle("date")
    return replace(column, kind="number", numbers=numbers, style=style)


def _decimals(known: Array) -> int:
    """The fewest that write every number exactly, or else enough for four digits of a typical one."""
    for decimals in range(MOST_DECIMALS):
        if np.allclose(known, known.round(decimals), rtol=1e-7, atol=0):
            return decimals
    return int(np.clip(3 - np.floor(np.log10(np.median(np.abs(known[known != 0])))), 1, 12))


def _dates(some: pd.Index, labels: pd.Index) -> Array | None:
    """The start of each label's day, unless these are no dates or could have the day or the month first."""
    if not looks_like_time(cells := Cells.of(np.arange(len(some)), some), named=False) or cells.is_numeric:
        return None
    try:
        if np.isfinite(seconds(cells, "", None)).mean() < NUMERIC_SHARE:
            return None
        return seconds(Cells.of(np.arange(len(labels)), labels), "", None) // DAY * DAY
    except InputError:
        return None


def _parts(name: str, labels: pd.Index) -> pd.Series:
    """For each cell, its one value or the list of its several."""
    cells = pd.Series(labels)
    if cells.str.contains(r"[|;]|^\[.*\]$| > ").mean() > 0.02:
        return split_cells(name, cells).groupby(level=0).agg(list).reindex(cells.index)
    with_comma = cells.str.contains(r"\D,|, ") & ~cells.str.contains(r"\d,\d{3}|\([^)]*,")
    if not with_comma.any():
        return cells
    lists = cells[with_comma].str.replace(_NAME_ENDING, r" \1", regex=True).str.split(",")
    some = lists.iloc[sample(len(lists), JUDGED)]
    parts = some.explode().astype("str").str.strip()
    # In "King, Stephen" and "Portland, OR" there are always two parts, whatever the heading says.
    plural = (name.lower().endswith("s") or names.is_tag(name)) and (some.str.len() > 2).any()
    if plural or np.mean(labels.get_indexer(parts) >= 0) >= ALSO_ALONE:
        return cells.astype(object).where(~with_comma, lists)
    return cells


def _grouped(parts: pd.Series, codes: Array) -> Groups:
    """`parts` is indexed by the cells' `codes`. Spellings that differ in case or spacing become the commonest."""
    parts = parts[parts != ""].str.replace(r"\s+", " ", regex=True)
    cells = Groups.of_pairs(pd.RangeIndex(codes.max() + 1), codes, np.arange(len(codes)), len(codes))
    spelt, spellings = pd.factorize(parts, sort=True)
    merged, keys = pd.factorize(spellings.str.lower(), sort=True)
    by_use = np.argsort(-np.bincount(spelt, cells.sizes[parts.index]), kind="stable")
    labels = spellings[by_use[np.unique(merged[by_use], return_index=True)[1]]]
    carried = Groups.of_pairs(keys, merged[spelt], parts.index.to_numpy(), len(cells.labels)).carried @ cells.carried
    carried.sort_indices()
    return Groups(labels, carried)
