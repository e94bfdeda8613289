"""The qviz command. Everything slow is imported inside a command, so that --help answers at once."""

from __future__ import annotations

import gc
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import option

if TYPE_CHECKING:
    import pandas as pd

    from qviz.models.base import Model
    from qviz.reading import Options
    from qviz.storage.opening import Opened

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
CHANGES_LISTED = 3  # of each kind; `qviz.what_changed` has them all
OUT = click.Path(dir_okay=False, path_type=Path)


def _all(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _names(flag: str, text: str) -> Decorator:
    return option(flag, multiple=True, metavar="NAME", help=f"{text} Repeat it for several.")


# Each option is the field of the same name in qviz.reading.Options, which checks it.
reading_options = _all(
    click.argument("files", nargs=-1, type=click.Path(path_type=Path)),
    option("--user", metavar="COLUMN", help="The user column; 'none' numbers the rows of a wide table."),
    option("--item", metavar="COLUMN", help="The item column."),
    option("--rating", metavar="COLUMN", help="The rating column; 'none' counts each row once."),
    option("--time", metavar="COLUMN", help="The time column, or 'none'."),
    option("--event", metavar="COLUMN", help="The column that tells views from purchases, or 'none'."),
    option("--event-weights", help="As in view=1,cart=3,purchase=10. Other kinds are left out."),
    option("--scale", help="LOW-HIGH, LOW,HIGH,STEP, words from low to high, 'ratings', 'counts' or 'answers'."),
    _names("--missing", "A value that means no rating."),
    option("--repeats", help="How repeated pairs merge: latest, mean, sum or max."),
    option("--layout", help="long, wide or text."),
    _names("--item-columns", "A column of a wide table that holds ratings."),
    option("--text", metavar="COLUMN", help="A column to turn into documents × words."),
    _names("--tables", "A file or sheet with ratings."),
    _names("--item-tables", "A file or sheet about items."),
    _names("--user-tables", "A file or sheet about users."),
    _names("--ignore", "A file or sheet to leave out."),
    option("--item-key", metavar="COLUMN", help="The column of a side file that holds the items' ids."),
    option("--user-key", metavar="COLUMN", help="The column of a side file that holds the users' ids."),
    option("--item-name", metavar="COLUMN", help="The column of item names, or 'none'."),
    _names("--tags", "A column of item tags."),
    _names("--attributes", "A column of user attributes."),
    _names("--columns", "A column about the items or users to keep. By default all are."),
    option("--encoding", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
    option("--separator", help="What stands between columns."),
    option("--decimal", help="The decimal mark, '.' or ','."),
    option("--header", type=int, help="The line that names the columns; 0 for none."),
    option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024."),
    option("--drop-rounded-ids", is_flag=True, default=None, help="Leave out rows with ids such as 9.78E+12."),
    option("--min-user-ratings", type=int, help="Leave out users with fewer ratings."),
    option("--min-item-ratings", type=int, help="Leave out items with fewer ratings."),
    option("--unrated-items/--no-unrated-items", default=None, help="Keep items that have tags and no ratings."),
    option("--swap", is_flag=True, default=None, help="Exchange users and items."),
)
goal_option = option("--goal", help="ranking (the default), rating or distribution.")
model_options = _all(
    option("--model", help="hybrid (the default for ranking), quantum, nonnegative, semantic, or a baseline."),
    goal_option,
    option("--seed", type=int),
    option("--dimension", help="A number, or 'cv' to cross-validate. By default it follows from the data."),
    option("--method", help="published, kolmogorov or recovered; for semantic vectors one-pass, average or tug."),
    option("--sweeps", type=int, help="By default the fit stops by itself."),
    option("--positions", help="Semantic vectors: normal or uniform."),
    option("--metric", help="Semantic vectors: euclidean or manhattan."),
    option("--epsilon", type=float, help="Semantic vectors: the smallest dimension that keeps distances this well."),
    option("--previous", type=OUT, help="A .qviz file whose model, map, clusters and edits are carried on."),
)


def _given(options: dict[str, Any], names: list[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if options.get(name) not in (None, ())}


def _reading(options: dict[str, Any]) -> Options:
    from dataclasses import fields

    from qviz.reading import Options
    from qviz.reading.typed_options import parse_scale, parse_weights

    given = _given(options, [field.name for field in fields(Options)])
    if given and not options["files"]:
        raise click.UsageError("Reading options need a file to read.")
    given |= {name: False for name in ("user", "rating", "time", "event", "item_name") if given.get(name) == "none"}
    if "scale" in given:
        given["scale"] = parse_scale(given["scale"])
    if "event_weights" in given:
        given["event_weights"] = parse_weights(given["event_weights"])
    return Options(**given)


def _open(options: dict[str, Any]) -> Opened:
    """The files, or the demo when none are named."""
    from qviz.reading.demo import demo
    from qviz.storage.opening import Opened, open_sources

    reading = _reading(options)
    if not options["files"]:
        click.echo("No files were named, so this is the demo, whose ratings are simulated.", err=True)
        return Opened(demo())
    opened, out = open_sources(options["files"], reading), options.get("out")
    if out and out.exists() and any(path.exists() and out.samefile(path) for path in _inputs(opened)):
        raise click.UsageError(f"--out would overwrite {out.name}, which is an input.")
    return opened


def _inputs(opened: Opened) -> list[Path]:
    """The rating files that were read. A .qviz file is not among them, since `fit` may add to it."""
    named = [source for source in opened.sources if isinstance(source, Path)]
    used = [table.name for table in opened.reading.tables if table.role != "left out"] if opened.reading else []
    return [*named, *(folder / name for folder in named for name in used)]


def _read(options: dict[str, Any]) -> Opened:
    opened = _open(options)
    for note in opened.data.notes if opened.reading else ():
        click.echo(f"Note: {note}", err=True)
    return opened


def _saved(path: Path) -> Opened:
    from qviz.reading import Options
    from qviz.storage.opening import open_sources

    if path.suffix != ".qviz":
        raise click.UsageError(f"{path.name} is not a .qviz file. `qviz fit` and the Data page write one.")
    return open_sources([path], Options())


def _check_saving(out: Path) -> None:
    if out.suffix != ".qviz":
        raise click.UsageError("The name given to --out must end in .qviz.")


def _model(opened: Opened, options: dict[str, Any]) -> Model:
    """The model in a .qviz file, unless the options ask for another."""
    from qviz.fitting import fit

    given = _given(
        options, ["model", "goal", "seed", "dimension", "method", "sweeps", "positions", "metric", "epsilon"]
    )
    if options["previous"]:
        given["previous"] = next(iter(_saved(options["previous"]).own_models), None)
        if given["previous"] is None:
            raise click.UsageError(f"{options['previous'].name} holds no model to carry on from.")
    if opened.models and not given:
        return opened.models[0]
    if given.get("dimension", "").isdecimal():
        given["dimension"] = int(given["dimension"])
    return fit(opened.data, **given)


def _write(content: bytes, out: Path) -> None:
    from qviz.storage.atomic import replacing

    if out.suffix == ".qviz":
        raise click.UsageError(
            f"Only `qviz fit` and `qviz add` write .qviz files. Give --out another name than {out.name}."
        )
    with replacing(out) as stream:
        stream.write(content)
    click.echo(f"Wrote {out}", err=True)


def _emit(table: pd.DataFrame, out: Path | None) -> None:
    from qviz.spreadsheets import to_csv

    if out:
        _write(to_csv(table), out)
    else:
        click.echo(table.to_csv(index=False, lineterminator="\n"), nl=False)  # for programs, so ids stay as they are


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="qviz")
def commands() -> None:
    """Turn a file of ratings into pictures people can trust.

    `qviz [FILES]... [--port N] [--no-browser]` opens the dashboard. FILES are rating files with any item and user
    files, folders, zips, or one .qviz file. With none, every command uses the built-in demo.
    """


@commands.command("open")
@option("--port", type=click.IntRange(1, 65535), help="By default 8501, or the next free one.")
@option("--no-browser", is_flag=True, help="Do not open a browser.")
@option("--team", is_flag=True, help="Serve several people, each with a private workspace.")
@option("--host", default="127.0.0.1", help="The address to listen on. Any but loopback needs --team.")
@reading_options
def dashboard(port: int | None, no_browser: bool, team: bool, host: str, **options: Any) -> None:
    """Open the dashboard (the default command)."""
    from qviz.ui.launch import check_address, serve

    check_address(host, team)
    serve(_read(options) if _given(options, list(options)) else None, host, port, not no_browser, team)


@commands.command()
@option("--out", type=OUT, help="Also write the ratings as they were understood, as CSV.")
@reading_options
def inspect(**options: Any) -> None:
    """Say how the files are understood."""
    opened = _open(options)
    data = opened.data
    click.echo(f"{data.name}: {data.describe()}; {data.scale.describe()}")
    click.echo(f"{data.item_tags['tag'].nunique():,} item tags, {data.user_tags['tag'].nunique():,} user attributes")
    for edit in data.edits:
        click.echo(f"- Edit: {edit}")
    for line in (*data.notes, *(f"Holds the model {model.settings.label}." for model in opened.models)):
        click.echo(f"- {line}")
    if options["out"]:
        ratings = data.ratings.assign(rating=data.scale.words(data.values)) if data.scale.labels else data.ratings
        _emit(ratings if data.times is None else ratings.assign(time=data.times), options["out"])


@commands.command()
@option("--out", type=OUT, required=True, help="The .qviz file to write.")
@model_options
@reading_options
def fit(**options: Any) -> None:
    """Fit a model, and save it with the data."""
    from qviz.storage.file import save

    _check_saving(options["out"])
    opened = _read(options)
    model = _model(opened, options)
    save(
        options["out"],
        opened.data,
        [model, *(other for other in opened.models if other.key != model.key)],
        opened.settings,
    )
    click.echo(f"Saved {model.settings.label} (dimension {model.dimension}) with {opened.data.describe()}.")
    if options["previous"]:
        _say_changes(model)


def _say_changes(model: Model) -> None:
    from qviz.updating.changes import what_changed

    changes = what_changed(model)
    click.echo(changes)
    for row in changes.table.groupby(["change", "kind"]).head(CHANGES_LISTED).itertuples():
        click.echo(f"- {row.change}, {row.kind}: {row.name} ({row.detail})")


@commands.command()
@click.argument("work", type=OUT)
@option("--out", type=OUT, required=True, help="The .qviz file to write.")
@reading_options
def add(work: Path, **options: Any) -> None:
    """Add newer ratings to a .qviz file. Its maps, clusters and edits stay in place.

    FILES are read as the first were. Reading options are only for what differs; --scale is their own range.
    """
    from qviz.storage.file import save
    from qviz.storage.following import lasting_choices, map_in_view
    from qviz.updating import adding
    from qviz.updating.previous import carry_on

    _check_saving(options["out"])
    if not options["files"]:
        raise click.UsageError("Name the files of newer ratings after the .qviz file.")
    opened = _saved(work)
    addition = adding.add(opened.data, options["files"], _reading(options))
    for note in addition.notes:
        click.echo(f"Note: {note}", err=True)
    click.echo(addition.summary)
    if addition.data.digest == opened.data.digest:
        save(options["out"], opened.data, opened.models, opened.settings)
        return
    choices, models = lasting_choices(opened.choices), []
    for old in opened.models:
        if old.settings.model_kind.role == "imported" or old not in opened.own_models:
            click.echo(f"Note: {old.settings.label} cannot be fitted to the new data, and is left out.", err=True)
        else:
            models.append(carry_on(addition.data, old.settings, old, [map_in_view(choices)]))
    save(options["out"], addition.data, models, {**(opened.settings or {}), "choices": choices})
    click.echo(f"Saved {addition.data.describe()}.")
    if models:
        _say_changes(models[0])


@commands.command()
@option("--out", type=OUT, help="Also write the leaderboard as CSV.")
@option("--model", "models", multiple=True, help="A contender; repeat it for several. By default the usual ones.")
@goal_option
@option("--split", help="random (the default), kfold or time.")
@option("--test-share", type=float, help="The share held out; 0.2 by default.")
@option("--folds", type=int, help="For kfold; 5 by default.")
@option("-n", "--top", "n", type=int, help="The list length for nDCG and recall; 10 by default.")
@option("--seed", type=int)
@option("--write-split", type=OUT, help="Compare nothing, but write the split as a zip, for a model of your own.")
@option(
    "--submission",
    "submissions",
    multiple=True,
    type=OUT,
    help="Your own model's scores or lists for that split; repeat it for several.",
)
@reading_options
def evaluate(**options: Any) -> None:
    """Compare models on held-out ratings."""
    from qviz.evaluation import comparison, task

    files = options["submissions"]
    if options["write_split"]:
        if files or options["out"] or options["write_split"].suffix != ".zip":
            raise click.UsageError("--write-split takes a name that ends in .zip, and no --submission or --out.")
        data = _read(options | {"out": options["write_split"]}).data  # so that it overwrites no input
        held = task.hold_out(data, **_given(options, ["goal", "split", "test_share", "seed"]))
        _write(held.archive(), options["write_split"])
        return
    if options["out"] and options["out"].resolve() in [path.resolve() for path in files]:
        raise click.UsageError(f"--out would overwrite {options['out'].name}, which is an input.")
    stems = [path.stem for path in files]
    submissions = {path.stem if stems.count(path.stem) == 1 else str(path): path for path in files}
    given = _given(options, ["models", "goal", "split", "test_share", "folds", "n", "seed"])
    result = comparison.evaluate(_read(options).data, submissions=submissions, **given)
    click.echo(result.table.to_string(index=False, float_format="{:.4f}".format, na_rep="-"))
    click.echo(f"Held out: {result.split.describe()}. {result.verdict}")
    for note in result.notes:
        click.echo(note)
    if options["out"]:
        _emit(result.table, options["out"])


@commands.command()
@option("--out", type=OUT, help="The CSV file to write; by default the table is printed.")
@option(
    "--for", "users", multiple=True, metavar="USER", help="A user's id; repeat it for several. By default everyone."
)
@option("-n", "--top", "n", type=int, default=10, show_default=True, help="Items for each user.")
@option("--tag", help="Only items with this tag.")
@option("--variety", help="none, some or much: the Recommend page's lists, in place of the plain ranking.")
@model_options
@reading_options
def recommend(users: tuple[str, ...], n: int, tag: str | None, variety: str | None, **options: Any) -> None:
    """List each user's best unrated items."""
    from qviz.recommend.lists import varied_lists

    model = _model(_read(options), options)
    for user, row in zip(users, model.data.rows("users", users), strict=True):
        if row < 0:
            click.echo(f"Note: there is no user {user!r}, so they get a newcomer's list.", err=True)
    with warnings.catch_warnings(action="ignore"):  # the notes above say the same
        if variety is None:
            table = model.recommend(list(users) or None, n, tag=tag)
        else:
            table = varied_lists(model, list(users) or None, n, variety=variety, tag=tag)
    _emit(table.assign(name=model.data.items["name"].reindex(table["item"]).array), options["out"])


@commands.command("audit")
@option("--out", type=OUT, help="The CSV file to write; by default the table is printed.")
@model_options
@reading_options
def audit_tags(**options: Any) -> None:
    """List tags that are probably missing or wrong."""
    from qviz.tags.audit.auditing import audit
    from qviz.tags.audit.reasons import with_evidence

    model = _model(_read(options), options)
    result = audit(model, model.data)
    click.echo(f"Note: {result.obstacle or result.scope.describe()}", err=True)
    _emit(with_evidence(result, result.unsettled(model.data)), options["out"])


@commands.command()
@option("--out", type=OUT, default="report.html", show_default=True)
@option("--with-users", is_flag=True, help="Add a map of the users, with their ids.")
@model_options
@reading_options
def report(with_users: bool, **options: Any) -> None:
    """Write one self-contained HTML report."""
    from qviz.report.document import render

    _write(render(_model(_read(options), options), with_users).encode(), options["out"])


def main() -> None:
    """Run the command. Arguments that name no subcommand are for `open`."""
    gc.set_threshold(50_000)  # at the usual threshold, a fifth of the start goes to collecting among imports
    arguments = sys.argv[1:]
    if not arguments or arguments[0] not in (*commands.commands, "-h", "--help", "--version"):
        arguments = ["open", *arguments]
    try:
        commands(arguments, prog_name="qviz")
    except ValueError as error:
        from qviz.dataset import InputError

        if not isinstance(error, InputError):
            raise
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)


if __name__ == "__main__":
    main()
