"""Files to tables to column roles to a Dataset."""

from qviz.reading.formats.files import File, Source
from qviz.reading.options import Options
from qviz.reading.outcome import Question, Reading, TableReading, Unreadable
from qviz.reading.reader import add_details, inspect, read

__all__ = [
    "File",
    "Options",
    "Question",
    "Reading",
    "Source",
    "TableReading",
    "Unreadable",
    "add_details",
    "inspect",
    "read",
]
