"""The names, columns and tags of data, with those that added files bring. What the files leave empty stays."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from qviz.dataset import Dataset
from qviz.ids import among
from qviz.reading.columns import Column
from qviz.reading.inference import tagging
from qviz.words import counted


def with_earlier_details(new: Dataset, old: Dataset, attributes: Sequence[str]) -> Dataset:
    """`new` has every id of `old`, and only the added files' details. `attributes` gave its users' tags."""
    ids = new.items.index.to_series()
    items = _cells(old.items, new.items.assign(name=new.items["name"].mask(new.items["name"] == ids, "")))
    items["name"] = items["name"].mask(items["name"] == "", ids)
    users = _cells(old.users, new.users)
    user_tags = new.user_tags
    # Bands of numbers are cut from everyone's values, and not from those of a few new users.
    if banded := [title for title in attributes if title in old.users and title in new.users]:
        anew = pd.concat([_attribute_tags(users, title) for title in banded])
        user_tags = pd.concat([anew, user_tags[~_attribute(user_tags).isin(_attribute(anew))]])
    return replace(
        new,
        items=items,
        users=users,
        item_tags=_item_tags(old.item_tags, new.item_tags),
        user_tags=_user_tags(old.user_tags, user_tags),
    )


def details_note(old: Dataset, new: Dataset) -> str:
    """What has changed about the items and users that were there already; empty if nothing has."""
    parts = []
    for noun, before, now in (("item", old.items, new.items), ("user", old.users, new.users)):
        changed = (now.reindex(before.index) != before.reindex(columns=now.columns, fill_value="")).any(axis=1)
        if changed.any():
            parts.append(f"the names or columns of {counted(changed.sum(), noun)}")
    if tags := among(pd.Index(new.item_tags["item"]), old.items.index).sum() - len(old.item_tags):
        parts.append(f"{counted(tags, 'more tag')} on earlier items")
    return f"Also took {' and '.join(parts)}." if parts else ""


def _cells(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    headings = {str(heading).casefold(): heading for heading in old.columns}
    table = old.reindex(new.index)
    for heading in new.columns:
        own = heading if heading in old else headings.get(heading.casefold(), heading)
        own = heading if own != heading and own in new else own
        table[own] = new[heading].mask(new[heading] == "", table[own]) if own in table else new[heading]
    texts = [heading for heading in table if pd.api.types.is_string_dtype(table[heading].dtype)]
    return table.fillna(dict.fromkeys(texts, ""))


def _item_tags(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Every tag of either. Votes are not added up, since a file may repeat them."""
    if not len(new) or not len(old):
        return old if len(old) else new
    spellings = pd.Series(old["tag"].unique(), dtype="str")
    spellings = spellings.set_axis(spellings.str.lower()).loc[lambda each: ~each.index.duplicated()]
    new = new.assign(tag=new["tag"].str.lower().map(spellings).fillna(new["tag"]).astype("str"))
    both = pd.concat([old, new], ignore_index=True)
    if "votes" in both:
        both["votes"] = both["votes"].fillna(1).astype("int64")
        both = both.sort_values("votes", ascending=False, kind="stable")
    if "curated" in both:
        both["curated"] = both["tag"].isin(both["tag"][both["curated"].eq(True)].unique())
    return both.drop_duplicates(["item", "tag"]).sort_values(["item", "tag"], ignore_index=True)


def _attribute(tags: pd.DataFrame) -> pd.Series:
    return tags["tag"].str.replace(r": .*", "", regex=True)


def _attribute_tags(users: pd.DataFrame, title: str) -> pd.DataFrame:
    tags = tagging.user_tags(title, Column(pa.array(users[title].to_numpy(object), pa.string())))
    return tagging.tidy_tags([tags.assign(owner=users.index.take(tags["row"]))], "user")


def _user_tags(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """A user's new value of an attribute replaces the earlier one."""
    if not len(new):
        return old
    given = pd.MultiIndex.from_arrays([new["user"], _attribute(new)])
    kept = old[~np.asarray(pd.MultiIndex.from_arrays([old["user"], _attribute(old)]).isin(given))]
    return pd.concat([kept, new]).sort_values(["user", "tag"], ignore_index=True)
