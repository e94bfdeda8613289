"""What the pages' lists of buttons hold. AppTest does not know that component."""

import json


def lines(tab, label):
    """The lines of the list that a screen reader calls `label`."""
    lists = [json.loads(element.proto.json) for element in tab.get("bidi_component") if element.proto.json]
    return next(each["lines"] for each in lists if each.get("label") == label and "lines" in each)


def names(tab, label):
    return [line["name"] for line in lines(tab, label)]
