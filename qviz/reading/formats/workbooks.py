"""Each visible sheet of a workbook is a table."""

import io
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

from qviz.dataset import InputError
from qviz.reading import limits
from qviz.reading.formats.files import Entry
from qviz.reading.formats.frames import loose_column
from qviz.reading.formats.headers import from_grid
from qviz.reading.options import Options
from qviz.reading.outcome import NotATable, TableReading
from qviz.reading.tables import Table


def from_workbook(entry: Entry, options: Options) -> Iterator[Table | TableReading]:
    """The tables, and a reading for each sheet that is left out for being hidden."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(entry.load()))
        hidden = {sheet.name for sheet in workbook.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
        sheets = {title: rows for title in workbook.sheet_names if len(rows := _rows(workbook, title, entry.name)) > 1}
    except CalamineError as error:
        if "limit" in str(error):  # calamine's own, which is above ours
            raise _too_large(entry.name) from error
        raise InputError(f"{entry.name} is not a readable workbook ({error}). Save it again.") from error
    if not sheets:
        raise NotATable(f"{entry.name} has no sheet with rows below a header. Choose a file with ratings.")
    wanted = {*(options.tables or ()), *(options.item_tables or ()), *(options.user_tables or ())}
    for title, rows in sheets.items():
        name = entry.name if len(sheets) == 1 else f"{entry.name}: {title}"
        if title in hidden and not wanted & {name, title}:
            yield TableReading(name, "left out", 'The sheet is hidden. To read it, name it in the "tables" option.')
            continue
        try:
            grid = [loose_column(cells) for cells in zip(*rows, strict=True)]
            yield from_grid(name, grid, options.for_table("header", name))
        except NotATable:
            if len(sheets) == 1:
                raise


def _rows(workbook: CalamineWorkbook, title: str, name: str) -> list[list[Any]]:
    try:
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merged = workbook.get_sheet_by_name(title, load_merged_cells=False), []
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > limits.MAX_LOOSE_CELLS:
        raise _too_large(name)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged:  # a name merged down several rows belongs to each of them
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _too_large(name: str) -> limits.TooLarge:
    return limits.TooLarge(
        f"A sheet of {name} spans more than the limit of {limits.MAX_LOOSE_CELLS:,} cells. Delete any stray cell far "
        "from the table (Ctrl+End finds it), or save the table as CSV."
    )
