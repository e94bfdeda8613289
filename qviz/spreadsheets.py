"""Tables as files that are safe to open in a spreadsheet."""

import pandas as pd

# What a spreadsheet takes for the start of a formula. A plain signed number is left alone.
_FORMULA = r"^(?![+-]\d+(?:\.\d+)?$)(\s*[=+\-@]|[\t\r])"


def inert(texts: pd.Series) -> pd.Series:
    """Text with an apostrophe before anything that a spreadsheet would run."""
    texts = texts.astype("str")
    risky = texts.str.contains(r"^\s*[=+\-@]|^[\t\r]", na=False)
    return texts.mask(risky, texts[risky].astype(object).str.replace(_FORMULA, r"'\1", regex=True))


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with a byte order mark, without which Excel garbles accents."""
    table = table.reset_index(drop=table.index.name is None)
    header = inert(table.columns.to_series()).tolist()
    table.columns = pd.RangeIndex(len(header))
    for column in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        table[column] = inert(table[column])
    return str(table.to_csv(index=False, header=header, lineterminator="\r\n")).encode("utf-8-sig")
