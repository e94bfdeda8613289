"""Files to tables to column roles to a Dataset."""

from qviz.reading.files import File, Source
from qviz.reading.options import Options
from qviz.reading.outcome import Question, Reading, TableReading
from qviz.reading.reader import inspect, read

__all__ = ["File", "Options", "Question", "Reading", "Source", "TableReading", "inspect", "read"]
