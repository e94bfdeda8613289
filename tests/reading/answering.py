"""Following the reader's questions, as someone who knows the data would."""

from qviz.dataset import InputError
from qviz.reading import Options, Question, inspect


def readings(source, options=None, asked=()):
    """Each reading that some run of answers leads to, with the questions on the way. None may come back."""
    options = options or Options()
    try:
        yield inspect(source, options), asked
    except Question as question:
        assert str(question) not in asked
        for candidate in question.candidates:
            yield from readings(source, question.answered(options, candidate), (*asked, str(question)))
    except InputError:
        if not asked:  # a wrong answer may well lead to a refusal
            raise


def right_or_asked(source, is_right):
    """The questions that lead to the right data. With none, the only reading must be the right one."""
    for reading, asked in readings(source):
        if is_right(reading.data):
            return asked
        assert asked, "\n".join([repr(reading.data), *reading.data.notes])
    raise AssertionError("No answers lead to the right data.")
