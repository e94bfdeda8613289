"""Names, tags, attributes and other columns, from side tables and from the spare columns of the ratings."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from qviz.dataset import InputError
from qviz.ids import among, positions
from qviz.reading import names
from qviz.reading.columns import Column
from qviz.reading.glossary import with_english
from qviz.reading.inference import tagging
from qviz.reading.inference.choosing import named_tables
from qviz.reading.inference.joining import (
    Join,
    Route,
    check_keys,
    key_question,
    possible_joins,
    second_routes,
    tag_names,
)
from qviz.reading.inference.own_columns import OwnColumns, owner_of
from qviz.reading.inference.roles import Roles, best
from qviz.reading.inference.unrated import listed_ids, most_unrated, new_ids, widened
from qviz.reading.options import Options
from qviz.reading.outcome import Role
from qviz.reading.tables import Table
from qviz.reading.times import looks_like_time
from qviz.words import counted, listed

_PERSONAL = names.PRIVATE | {"surname"}


class Catalogue:
    """Collects what the tables say about the items and users, and records what each table was for."""

    def __init__(self, items: pd.Index, users: pd.Index, options: Options, notes: list[str]) -> None:
        self.rated = {"item": items, "user": users}
        self.ids = dict(self.rated)  # and after them, the items that only a side table lists
        self.unrated: dict[str, pd.Index] = {}  # by table, the item ids in it that have no ratings
        self.too_many = False  # whether items with no ratings were left out for their number
        self.options, self.notes = options, notes
        self.titles = pd.Series(index=items, dtype="str")
        self.frames: dict[str, list[pd.DataFrame]] = {"item": [], "user": []}
        self.own = {"item": OwnColumns("item", notes), "user": OwnColumns("user", notes)}
        self.used: dict[str, list[str]] = {"item_name": [], "tags": [], "attributes": []}
        self.uses: dict[str, tuple[Role, str]] = {}
        self.keys: dict[str, dict[str, str]] = {"item": {}, "user": {}}
        self.lookups: Sequence[Table] = ()

    def add_ratings(self, table: Table, roles: Roles, rows: Column) -> None:
        """Spare columns beside the ratings count where they are the same in all of an owner's rows."""
        spare = [title for title in table.columns if title not in roles.used]
        if roles.item is None:
            self.describe("item" if roles.items_in_rows else "user", table, rows, spare)
            return
        given = [table.find(title) for title in (self.options.item_name, *(self.options.tags or ())) if title]
        items = table[roles.item]
        about_items = [t for t in spare if (names.as_title(t) or names.is_tag(t)) and table[t].follows(items)]
        of_items = self.describe_items(table, items, [t for t in spare if t in about_items or t in given])
        given = [table.find(title) for title in self.options.attributes or ()]
        about_users = [t for t in spare if names.has(t, names.ATTRIBUTE) and table[t].follows(rows)]
        of_users = self.describe_users(table, rows, [t for t in spare if t in about_users or t in given])
        owners = {title: owner_of(title, table[title], items, rows) for title in spare}
        owners |= dict.fromkeys(set(of_users) & set(about_users), "user")
        owners |= dict.fromkeys(set(of_items) & set(about_items), "item")
        self.keep_columns("item", table, items, [title for title in spare if owners[title] == "item"], of_items)
        self.keep_columns("user", table, rows, [title for title in spare if owners[title] == "user"], [])

    def describe(self, side: str, table: Table, key: Column, spare: list[str]) -> list[str]:
        """Take what the spare columns of a table say about one side. Returns those that were of use."""
        taken = (self.describe_items if side == "item" else self.describe_users)(table, key, spare)
        own = [title for title in spare if not key.repeats or table[title].is_fixed_by(key)]
        return list(dict.fromkeys(taken + self.keep_columns(side, table, key, own, taken if side == "item" else [])))

    def keep_columns(self, side: str, table: Table, key: Column, titles: list[str], taken: list[str]) -> list[str]:
        """Keep columns as they are, but for those of `taken` that the items' names or tags hold in full."""
        tags = [title for title in taken if title in self.used["tags"] and not table[title].is_flag]
        # A column still says which tags are brands and which are categories. A lone list of tags says no more.
        apart = [title for title in tags if len(tags) > 1 or not tagging.holds_lists(title, table[title])]
        titles = [title for title in titles if title not in taken or title in apart]
        return self.own[side].add(table, key, self.chosen(table, titles, self.options.columns, titles), self.ids[side])

    def add_side_tables(self, tables: Sequence[Table], roles: Roles | None) -> None:
        self.lookups = tables
        titles = {"item": roles and roles.item, "user": roles and roles.user}
        routes = {side: [Route(side, titles[side] or None, ids, ids, len(ids))] for side, ids in self.ids.items()}
        origins: dict[Route, Join] = {}
        for table in tables if len(tables) > 1 else ():
            for join in _settled(self.joins(table, {side: own[:1] for side, own in routes.items()})):
                further = list(second_routes(join))
                routes[join.side] += further
                origins |= dict.fromkeys(further, join)
        single, applied, doubtful = [], [], []
        for table in tables:
            joins = self.joins(table, routes)
            check_keys(table, joins, self.options)
            settled = _settled(joins)
            if len(settled) == 2:
                applied.append(settled)
            elif settled:
                single.append(settled[0])
            elif joins["item"] or joins["user"]:
                doubtful.append((table, joins["item"] + joins["user"]))
        # People also tag what the catalogue has dropped, so their tags bring in items only where there is none.
        listed_items = listed_ids(single)
        self.admit(listed_items if len(listed_items) else listed_ids([items for items, _ in applied]))
        for join in sorted(single, key=lambda join: join.standing, reverse=True):
            self.add_table(widened(join, self.ids["item"], origins))
        curated = bool(self.frames["item"])
        for items, voters in applied:
            self.add_applied_tags(widened(items, self.ids["item"], origins), voters, curated)
        for table, possible in doubtful:
            # By now a list of tag names is known for what it is.
            if table.name not in self.uses and (useful := list(filter(self.would_gain, possible))):
                raise key_question(table, useful, self.options)

    def admit(self, listed_items: pd.Index) -> None:
        """Collect names and tags for these item ids too, rated or not, if the options allow so many."""
        most = most_unrated(self.options, len(self.rated["item"]))
        if not most:
            return
        items = self.ids["item"].append(new_ids(listed_items, self.ids["item"]))
        if len(items) - len(self.rated["item"]) > most:
            self.too_many = True
        else:
            self.ids["item"], self.titles = items, self.titles.reindex(items)

    def keep_tagged(self, tagged: pd.Index) -> pd.Index:
        """The ids of all items: the rated ones in their order, and then those of `tagged` that have no ratings."""
        rated = self.rated["item"]
        kept = self.ids["item"][len(rated) :]
        kept = kept[among(kept, tagged)]
        for name, ids in self.unrated.items():
            if left_out := int((positions(kept, ids) < 0).sum()):
                self.notes.append(f"Left out {counted(left_out, 'item')} of {name} with no ratings.")
        if len(kept):
            called = self.titles[kept].fillna(kept.to_series())
            self.notes.append(
                f"Kept {counted(len(kept), 'item')} with tags and no ratings: {listed(called, 3)}. "
                'To leave such items out, turn off the "unrated_items" option.'
            )
        if self.too_many and len(tagged):
            self.notes.append(
                'The items with no ratings outnumber the rated ones. To keep those with tags, set "unrated_items".'
            )
        self.titles = self.titles.reindex(rated.append(kept))
        return self.titles.index

    def would_gain(self, join: Join) -> bool:
        trial = Catalogue(self.ids["item"], self.ids["user"], self.options, [])
        trial.lookups = self.lookups
        trial.add_table(join)
        return any(trial.used.values())

    def joins(self, table: Table, routes: dict[str, list[Route]]) -> dict[str, list[Join]]:
        found = {}
        for side, own in routes.items():
            wanted = getattr(self.options, f"{side}_tables")
            forced = table in named_tables(self.lookups, wanted or (), f"{side}_tables")
            allowed = wanted is None or forced or self.options.for_table(f"{side}_key", table.name)
            found[side] = possible_joins(table, own, self.options, forced) if allowed else []
            if forced:
                return {"item": [], "user": [], side: found[side]}
        return found

    def add_table(self, join: Join) -> None:
        table, side = join.table, join.side
        spare = [title for title in table.columns if title != join.title]
        taken = self.describe(side, table, join.key, spare)
        if not taken:
            self.uses.setdefault(table.name, ("left out", f"It adds no {side} names, tags or other columns."))
            return
        self.uses[table.name] = (
            "items" if side == "item" else "users",
            f"Joined on {join.describe()}: {listed(taken, 8)}.",
        )
        self.keys[side][table.name] = join.option
        own, rated = table[join.title], self.rated[side]
        if side == "item" and join.route.through is None:
            self.unrated[table.name] = own.labels[(own.labels != "") & (positions(rated, own.labels) < 0)]
        elif unrated := len(np.unique(own.codes[join.key.empty & ~own.empty])):
            self.notes.append(f"Left out {counted(unrated, side)} of {table.name} with no ratings.")
        if len(absent := rated[~among(rated, join.key.labels)]):
            self.notes.append(
                f"{table.name} lacks {counted(len(absent), f'rated {side}')}: {listed(sorted(absent), 3)}."
            )

    def add_applied_tags(self, items: Join, voters: Join, curated: bool) -> None:
        """Tags that people applied. They are sparse and noisy, so by default a catalogue's own replace them."""
        table = items.table
        spare = [title for title in table.columns if title not in (items.title, voters.title)]
        titles = self.chosen(table, spare, self.options.tags, [title for title in spare if names.is_tag(title)])
        if titles and curated and self.options.tags is None:
            reason = f'The catalogue has its own tags. To add these, put "{titles[0]}" in the "tags" option.'
            self.uses[table.name] = ("left out", reason)
        elif taken := [title for title in titles if self.add_tags(table, items.key, title, table[voters.title])]:
            self.uses[table.name] = (
                "tags",
                f"Tags that people applied, joined on {items.describe()}: {listed(taken)}.",
            )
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
        spare = [title for title in spare if title not in name]
        name = [title for title in name if self.add_names(table, key, title)]
        flags = [title for title in spare if table.named and table[title].is_flag]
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

    def add_names(self, table: Table, key: Column, title: str) -> bool:
        """Name the items that have no name yet, unless the column names other things, such as their variants."""
        column = table[title]
        pairs = pd.DataFrame({"id": key.codes, "name": column.codes})[~column.empty & ~key.empty]
        pairs = pairs.value_counts().reset_index()
        pairs["name"] = column.labels.take(pairs["name"])
        usual = pairs.sort_values(["count", "name"], ascending=[False, True]).drop_duplicates("id")
        found = pd.Series(usual["name"].array, positions(self.titles.index, key.labels)[usual["id"]])
        found = found[~found.index.duplicated()].reindex(range(len(self.titles)))
        found = found.set_axis(self.titles.index)
        both = found.notna() & self.titles.notna()
        if table in self.lookups and (found[both] != self.titles[both]).sum() > both.sum() / 2:
            self.notes.append(f'Took no names from "{title}" of {table.name}: another table names those items.')
            return False
        if several := pairs["id"][pairs["id"].duplicated()].nunique():
            self.notes.append(f"Kept the commonest name of {counted(several, 'item')} with several in {table.name}.")
        self.titles = self.titles.fillna(found)
        self.used["item_name"].append(title)
        return True

    def add_tags(self, table: Table, key: Column, title: str, voters: Column | None = None) -> bool:
        column, lookup = table[title], None
        if (names.is_id(title) or column.is_numeric) and not column.is_flag:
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
        tags = tagging.item_tags(title, column, split=voters is None and not lookup)
        if voters is not None:
            tags = tags.assign(voter=voters.codes[tags["row"]], votes=1)
        elif weight := tagging.votes_column(table, key, title):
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
        rows = positions(self.ids[side], key.labels)[tags["owner"]]
        self.frames[side].append(tags[rows >= 0].assign(owner=self.ids[side].take(rows[rows >= 0])))

    def set_item_tags(self, table: Table) -> None:
        """Tags given directly replace those found in the files."""
        item, tag, votes = (table.find(title) for title in ("item", "tag", "votes"))
        if not item or not tag:
            raise InputError(f'item_tags needs the columns "item" and "tag", and has {listed(table.columns)}.')
        tags = tagging.item_tags(tag, table[tag], split=False)
        if votes := votes or tagging.votes_column(table, table[item], tag, whole=True):
            tags["votes"] = table[votes].numbers[table[votes].codes][tags["row"]]
        self.frames["item"] = []
        self.admit(table[item].labels)
        self.keep("item", table[item], tags)
        if unrated := (positions(self.ids["item"], table[item].labels) < 0).sum():
            self.notes.append(f"Left out the tags of {counted(unrated, 'item')} with no ratings.")

    def item_names(self) -> pd.Series:
        """An item with no name goes by its id."""
        if len(shared := self.titles[self.titles.duplicated() & self.titles.notna()].unique()):
            self.notes.append(
                f"Kept apart items with the same name ({counted(len(shared), 'name')}): {listed(sorted(shared), 2)}."
            )
        return self.titles.fillna(self.titles.index.to_series())


def _settled(joins: dict[str, list[Join]]) -> list[Join]:
    """The one join that the evidence settles; or the item's and the user's, where a table links the two; or none."""
    sure = [own[0] for own in joins.values() if len(own) == 1 and own[0].is_sure]
    if len(sure) < 2:
        return sure
    item, user = sure
    if item.title != user.title:
        listed_once = [join for join in sure if join.table[join.title].is_unique]
        if catalogues := [join for join in listed_once if join.is_catalogue]:
            return catalogues[:1]  # even where each book has a different "author_id"
        if len(listed_once) == 1 and listed_once[0].named >= min(item.named, user.named):
            return listed_once  # a catalogue may name each item's seller
        if not listed_once and item.named and user.named:
            return sure
    return [] if item.named == user.named else [max(sure, key=lambda join: join.named)]


def _is_link(column: Column) -> bool:
    return column.sample.share(np.asarray(column.sample.labels.str.contains("://|@"))) > 0.5


def _is_trait(table: Table, title: str) -> bool:
    """Identifiers, contact details and dates describe no group."""
    private = names.is_id(title) or names.has(with_english(title), _PERSONAL) or names.as_time(title)
    return not (private or _is_link(table[title]) or looks_like_time(table[title], named=False))
