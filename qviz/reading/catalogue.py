"""Names, tags and attributes, from side tables and from the spare columns of the ratings."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from qviz.dataset import InputError
from qviz.reading import names, tagging
from qviz.reading.choosing import named_tables
from qviz.reading.columns import Column
from qviz.reading.joining import join, tag_names
from qviz.reading.options import Options
from qviz.reading.outcome import Question, Role
from qviz.reading.roles import Roles, best
from qviz.reading.tables import Table
from qviz.reading.times import looks_like_time
from qviz.words import counted, listed


class Catalogue:
    """Collects what the tables say about the rated items and users, and records what each table was for."""

    def __init__(self, items: pd.Index, users: pd.Index, options: Options, notes: list[str]) -> None:
        self.ids = {"item": items, "user": users}
        self.options, self.notes = options, notes
        self.titles = pd.Series(index=items, dtype="str")
        self.frames: dict[str, list[pd.DataFrame]] = {"item": [], "user": []}
        self.used: dict[str, list[str]] = {"item_name": [], "tags": [], "attributes": []}
        self.uses: dict[str, tuple[Role, str]] = {}
        self.lookups: Sequence[Table] = ()

    def add_ratings(self, table: Table, roles: Roles, rows: Column) -> None:
        """Spare columns beside the ratings count where they are the same in all of an owner's rows."""
        spare = [title for title in table.columns if title not in roles.used]
        if roles.item is None:
            (self.describe_items if roles.items_in_rows else self.describe_users)(table, rows, spare)
            return
        given = [table.find(title) for title in (self.options.item_name, *(self.options.tags or ())) if title]
        items = table[roles.item]
        about_items = [t for t in spare if (names.as_title(t) or names.is_tag(t)) and table[t].follows(items)]
        self.describe_items(table, items, [t for t in spare if t in about_items or t in given])
        given = [table.find(title) for title in self.options.attributes or ()]
        about_users = [t for t in spare if names.has(t, names.ATTRIBUTE) and table[t].follows(rows)]
        self.describe_users(table, rows, [t for t in spare if t in about_users or t in given])

    def add_side_tables(self, tables: Sequence[Table], roles: Roles) -> None:
        chosen = {"item": self.options.item_tables, "user": self.options.user_tables}
        forced = {side: named_tables(tables, chosen[side] or (), f"{side}_tables") for side in chosen}
        applied = []
        for table in tables:
            titles = {"item": roles.item, "user": roles.user}
            joins = {s: join(table, s, self.ids[s], titles[s], table in forced[s]) for s in chosen}
            item, user = (joins[s] if chosen[s] is None or table in forced[s] else None for s in chosen)
            voter = joins["user"]
            if item and voter and item[1] != voter[1] and _links_both(item[1], voter[1], roles):
                if not (table[item[1]].is_unique and not table[voter[1]].is_unique) and table not in forced["user"]:
                    applied.append((table, item[1], voter[1]))
                    continue
                user = user if table in forced["user"] else None
            if item and user and item[0] == user[0]:
                answers = {f"{s}s".title(): {f"{s}_tables": table.name} for s in chosen}
                message = f'{table.name} may describe items or users. Set the "item_tables" or "user_tables" option.'
                raise Question(
                    message, "item_tables", answers | {"Neither": {"ignore": (*self.options.ignore, table.name)}}
                )
            if found := max(filter(None, (item, user)), default=None):
                self.add_table(table, "item" if found is item else "user", found[1])
        curated = bool(self.frames["item"])
        for table, items, voters in applied:
            self.add_applied_tags(table, items, voters, curated)

    def add_table(self, table: Table, side: str, key: str) -> None:
        spare = [title for title in table.columns if title != key]
        describe = self.describe_items if side == "item" else self.describe_users
        taken = describe(table, table[key], spare)
        if not taken:
            self.uses.setdefault(table.name, ("left out", f"It has no {side} names, tags or attributes."))
            return
        self.uses[table.name] = ("items" if side == "item" else "users", f'Joined on "{key}": {listed(taken, 8)}.')
        listed_ids, rated = table[key].labels.drop("", errors="ignore"), self.ids[side]
        if unrated := (~listed_ids.isin(rated)).sum():
            self.notes.append(f"Left out {counted(unrated, side)} of {table.name} with no ratings.")
        if len(absent := rated[~rated.isin(listed_ids)]):
            self.notes.append(
                f"{table.name} lacks {counted(len(absent), f'rated {side}')}: {listed(sorted(absent), 3)}."
            )

    def add_applied_tags(self, table: Table, items: str, voters: str, curated: bool) -> None:
        """Tags that people applied. They are sparse and noisy, so by default a catalogue's own replace them."""
        spare = [title for title in table.columns if title not in (items, voters)]
        titles = self.chosen(table, spare, self.options.tags, [title for title in spare if names.is_tag(title)])
        if titles and curated and self.options.tags is None:
            reason = f'The catalogue has its own tags. To add these, put "{titles[0]}" in the "tags" option.'
            self.uses[table.name] = ("left out", reason)
        elif taken := [title for title in titles if self.add_tags(table, table[items], title, table[voters])]:
            self.uses[table.name] = ("tags", f'Tags that people applied, joined on "{items}": {listed(taken)}.')
        else:
            self.uses[table.name] = ("left out", "It links users and items, but is not the table of ratings.")

    def chosen(self, table: Table, spare: list[str], given: Sequence[str] | None, found: list[str]) -> list[str]:
        return found if given is None else [title for title in map(table.find, given) if title and title in spare]

    def describe_items(self, table: Table, key: Column, spare: list[str]) -> list[str]:
        texts = [title for title in spare if not table[title].is_numeric]
        found = best([t for t in spare if t in texts or names.as_title(t) == 3], names.as_title)
        if not found and key.is_numeric and key.is_unique:
            unnamed = [t for t in texts[:1] if not names.is_known(t) and not looks_like_time(table[t], False)]
            found = [t for t in unnamed if len(table[t].labels) > 0.8 * len(table) and not _is_link(table[t])]
        wanted = self.options.item_name
        name = self.chosen(table, spare, None if wanted is None else [wanted] if wanted else [], found)[:1]
        if name:
            self.add_names(table, key, name[0])
        spare = [title for title in spare if title not in name]
        flags = [title for title in spare if table.named and tagging.is_flag(table[title])]
        found = [
            title
            for title in spare
            if names.is_tag(title)
            or (title in flags and len(flags) > 1)
            or (title in texts and tagging.is_list(table[title]) and not _is_link(table[title]))
        ]
        found = found or [t for t in texts if t in spare and tagging.is_category(table[t]) and _is_trait(table, t)]
        titles = self.chosen(table, spare, self.options.tags, found)
        return name + [title for title in titles if self.add_tags(table, key, title)]

    def add_names(self, table: Table, key: Column, title: str) -> None:
        column = table[title]
        pairs = pd.DataFrame({"id": key.codes, "name": column.codes})[~column.empty].value_counts().reset_index()
        pairs["name"] = column.labels.take(pairs["name"])
        usual = pairs.sort_values(["count", "name"], ascending=[False, True]).drop_duplicates("id")
        if several := pairs["id"][pairs["id"].duplicated()].nunique():
            self.notes.append(f"Kept the commonest name of {counted(several, 'item')} with several in {table.name}.")
        found = pd.Series(usual["name"].array, key.labels.take(usual["id"]))
        self.titles = self.titles.fillna(found.reindex(self.titles.index))
        self.used["item_name"].append(title)

    def add_tags(self, table: Table, key: Column, title: str, voters: Column | None = None) -> bool:
        column = table[title]
        if (names.is_id(title) or column.is_numeric) and not tagging.is_flag(column):
            if lookup := tag_names(title, column, [other for other in self.lookups if other is not table]):
                column = lookup[0]
                self.uses[lookup[1].name] = ("tag names", f'Names for "{title}" of {table.name}.')
                if len(lost := np.flatnonzero(column.empty & ~table[title].empty)):
                    self.notes.append(
                        f"Left out {counted(len(lost), 'tag')} that {lookup[1].name} lacks ({table.where(lost)})."
                    )
            elif self.options.tags is None:
                self.notes.append(f'Left out "{title}" of {table.name}: no table gives names for its numbers.')
                return False
        tags = tagging.item_tags(title, column, split=voters is None)
        weights = (t for t in table.columns if names.key(t) in ("vote", "count", "tagweight", "relevance"))
        if voters is not None:
            tags = tags.assign(voter=voters.codes[tags["row"]], votes=1)
        elif (weight := next(weights, None)) and not key.is_unique and table[weight].is_numeric:
            amounts = table[weight].numbers[table[weight].codes][tags["row"]]
            if (amounts % 1 > 0).any():
                self.notes.append(f'Kept the tags of {table.name} whose "{weight}" is at least 0.5.')
                tags = tags[amounts >= 0.5]
            else:
                tags = tags.assign(votes=amounts)[amounts > 0]
        self.keep("item", key, tags)
        self.used["tags"].append(title)
        return True

    def describe_users(self, table: Table, key: Column, spare: list[str]) -> list[str]:
        def is_attribute(title: str) -> bool:
            column = table[title]
            if (
                len(column.labels) < 2
                or not _is_trait(table, title)
                or names.has(title, names.SUMMARY | names.USER - {"user", "customer", "household"})
            ):
                return False
            short = names.has(title, names.ATTRIBUTE) and len(column.labels) <= 300
            return (short or (column.is_numeric and table.named) or tagging.is_category(column)) and column.follows(key)

        titles = self.chosen(table, spare, self.options.attributes, [t for t in spare if is_attribute(t)])
        for title in titles:
            self.keep("user", key, tagging.user_tags(title, table[title]))
        self.used["attributes"] += titles
        return titles

    def keep(self, side: str, key: Column, tags: pd.DataFrame) -> None:
        tags = tags.assign(owner=key.codes[tags["row"]]).drop(columns="row").drop_duplicates()
        tags = tags[np.asarray(key.labels.isin(self.ids[side]))[tags["owner"]]]
        self.frames[side].append(tags.assign(owner=key.labels.take(tags["owner"])))

    def set_item_tags(self, table: Table) -> None:
        """Tags given directly replace those found in the files."""
        item, tag, votes = (table.find(title) for title in ("item", "tag", "votes"))
        if not item or not tag:
            raise InputError(f'item_tags needs the columns "item" and "tag", and has {listed(table.columns)}.')
        tags = tagging.item_tags(tag, table[tag], split=False)
        if votes:
            tags["votes"] = table[votes].numbers[table[votes].codes][tags["row"]]
        self.frames["item"] = []
        self.keep("item", table[item], tags)
        if unrated := (~table[item].labels.isin(self.ids["item"])).sum():
            self.notes.append(f"Left out the tags of {counted(unrated, 'item')} with no ratings.")

    def item_names(self) -> pd.Series:
        """An item with no name goes by its id."""
        return self.titles.fillna(self.titles.index.to_series())


def _links_both(item: str, user: str, roles: Roles) -> bool:
    """A catalogue's "members" or a profile's "books" is a count, and no id of the other side."""
    sides = ((item, roles.item, names.ITEM), (user, roles.user, names.USER))
    return all(names.key(t) == names.key(own or "") or names.as_owner(t, owner) == 4 for t, own, owner in sides)


def _is_link(column: Column) -> bool:
    return column.sample.share(np.asarray(column.sample.labels.str.contains("://|@"))) > 0.5


def _is_trait(table: Table, title: str) -> bool:
    """Identifiers, contact details and dates describe no group."""
    private = names.is_id(title) or names.has(title, names.PRIVATE) or names.as_time(title)
    return not (private or _is_link(table[title]) or looks_like_time(table[title], named=False))
