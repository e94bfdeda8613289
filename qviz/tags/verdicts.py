"""Why the tree is as it is, for the tag or the pair that the user asks about."""

from qviz.tags import hierarchy
from qviz.tags.tree import FIRM, TagTree
from qviz.words import counted


def verdict(tree: TagTree, row: int) -> str:
    """A tag's place in one line, with how firm it is."""
    status = tree.status(row)
    by_an_edit = tree.links.yours[row] or tree.comparisons.constraints.rejected[row].any()
    if tree.links.parents[row] < 0 and tree.children[row] and not by_an_edit:
        status = f"A root, over {counted(len(tree.branch(row)) - 1, tree.tags.noun)}"
    line = f"{tree.names[row]}: {status[0].lower()}{status[1:]}"
    if tree.links.parents[row] < 0 or tree.links.yours[row]:
        return line
    return f"{line} ({'firm' if tree.confidences[row] >= FIRM else 'shaky'}, {tree.confidences[row]:.0%})"


def direction(tree: TagTree, inner: int, outer: int) -> str:
    """Says so if shared items, and not breadth, decided which way round a link is; otherwise empty."""
    profiles, (s, t) = tree.tags.profiles, (tree.names[inner], tree.names[outer])
    if profiles.breadth[outer] > profiles.breadth[inner] or not tree.links.within[inner, outer]:
        return ""
    if not tree.inside[inner, outer]:
        return f"By breadth {s} is the wider, but shared {tree.tags.members} put a still wider tag inside {t}."
    forward, backward = profiles.carrying[[inner, outer], [outer, inner]]
    return (
        f"By breadth {s} is the wider, but shared {tree.tags.members} veto that direction: "
        f"{forward:.0%} of {s} is in {t}, against {backward:.0%} the other way round."
    )


def obstacle(tree: TagTree, inner: int, outer: int) -> str:
    """Why one tag is not within another."""
    profiles, score, fixed = tree.tags.profiles, tree.scores[inner, outer], tree.comparisons.constraints
    s, t, members = tree.names[inner], tree.names[outer], tree.tags.members
    if fixed.rejected[inner, outer]:
        return "You rejected this link."
    if fixed.bands[inner, outer]:
        return "They are steps of one scale, and those are never nested."
    if score < 1 - tree.epsilon:
        return f"The score is {score:.1%}, and a link needs {1 - tree.epsilon:.0%}."
    if not profiles.real[[inner, outer]].all():
        return "One of the two cannot be told from a random set."
    if tree.inside[outer, inner]:
        return f"Shared {members} veto this direction: {profiles.carrying[outer, inner]:.0%} of {t} is in {s}."
    if not hierarchy.eligible(profiles)[inner, outer]:
        return f"{t} is the narrower of the two, or nothing like it."
    share = profiles.carrying[inner, outer]
    return f"They have an audience in common, but shared {members} veto the link: {share:.0%} of {s} is in {t}."
