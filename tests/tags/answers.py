"""Known answers for tag trees: planted hierarchies, planted free tags, and model-labelled pairs of Last.fm tags."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

import qviz
from qviz.dataset import Dataset, Scale

# The number of roots, then the children of each tag at each level; a pair is a range to draw from.
SHAPES = {"4×3": (4, 3), "3×2×2": (3, 2, 2), "3×3×3": (3, 3, 3), "2×2×2×2": (2, 2, 2, 2), "uneven": (5, (0, 4), (0, 3))}
STORIES = ("crowds", "stars", "mixture", "drift", "kinship", "interests")


def planted(story, shape, seed=0, users=2000, leaf_items=20, parent_items=20):
    """Ratings in which every item has one tag with a meaningless name, and each tag's true parent.

    crowds     Each user has one leaf, and picks items of that leaf and of its ancestors.
    stars      The same tastes, but users rate at random, and only the stars tell.
    mixture    Every item belongs to a leaf; some carry an ancestor's tag instead of the leaf's.
    drift      A tag's traits are its parent's plus noise, and tastes are Gaussian.
    kinship    Users sit anywhere in the tree, and pick an item less the more steps away it is.
    interests  Each user has up to three leaves, and popularity is very uneven.
    """
    rng = np.random.default_rng(seed)
    parents = _forest(shape, rng)
    n = len(parents)
    under = np.eye(n, dtype=bool)  # under[a, b]: a is b or lies below it
    for tag, parent in enumerate(parents):
        if parent >= 0:
            under[tag] |= under[parent]
    leaves = np.setdiff1d(np.arange(n), parents)
    tags = np.repeat(np.arange(n), np.where(np.isin(np.arange(n), leaves), leaf_items, parent_items))
    homes = rng.choice(leaves, users)
    if story == "mixture":
        liking = homes[:, None] == [rng.choice(leaves[under[leaves, tag]]) for tag in tags]
    elif story == "drift":
        traits = (under @ rng.normal(size=(n, 40)))[tags] + 0.5 * rng.normal(size=(len(tags), 40))
        liking = expit(rng.normal(size=(users, 40)) @ traits.T / 5 - 1)
    elif story == "kinship":
        steps = (under[:, None] != under[None]).sum(axis=2) + 3 * ~(under @ under.T)
        liking = 0.45 ** steps[rng.choice(n, users)][:, tags]
    elif story == "interests":
        liking = (under[rng.choice(leaves, (users, 3))] & (rng.random((users, 3, 1)) < [[1], [0.5], [0.5]])).any(axis=1)
        liking = liking[:, tags]
    else:
        liking = under[homes][:, tags]
    fame = rng.lognormal(0, 1.0 if story == "interests" else 0.3, len(tags))
    chance = np.full(liking.shape, 0.2) if story == "stars" else (0.015 + 0.35 * liking) * fame
    who, what = np.nonzero(rng.random(liking.shape) < chance)
    stars = np.clip(np.round(2 + 2.6 * liking[who, what] + rng.normal(0, 0.7, len(who))), 1, 5)
    counted = story in ("crowds", "kinship")
    names = np.array([f"t{number:03d}" for number in rng.permutation(n)])
    items = [f"i{number:05d}" for number in rng.permutation(len(tags))]
    data = Dataset.build(
        [f"u{number:05d}" for number in range(users)],
        items,
        who,
        what,
        np.ones(len(who)) if counted else stars,
        Scale("counts", 1, 1) if counted else Scale("ratings", 1, 5, 1),
        item_tags=pd.DataFrame({"item": items, "tag": names[tags]}, dtype="str"),
    )
    return data, {str(names[tag]): str(names[parent]) if parent >= 0 else None for tag, parent in enumerate(parents)}


def _forest(shape, rng):
    parents = [-1] * shape[0]
    level = range(shape[0])
    for children in shape[1:]:
        start = len(parents)
        for tag in level:
            count = children if isinstance(children, int) else rng.integers(children[0], children[1] + 1)
            parents += [tag] * (2 if count == 1 else count)  # an only child would have its parent's very audience
        level = range(start, len(parents))
    return parents


def pairs(text):
    """Lines of "parent: child, child" as (child, parent)."""
    lines = (line.strip().split(": ") for line in text.strip().splitlines())
    return [(child, parent) for parent, children in lines for child in children.split(", ")]


# By name, among the 120 most used tags. A tree gives "pop rock" and "indie pop" one parent each, so 13 is the most.
NAMED = pairs("""
    rock: alternative rock, indie rock, hard rock, classic rock, pop rock, progressive rock, punk rock
    metal: heavy metal, progressive metal, death metal
    pop: pop rock, indie pop
    indie: indie rock, indie pop
    punk: punk rock
    alternative: alternative rock
""")
TRUE = pairs("""
    metal: thrash metal, black metal, metalcore
    electronic: house, idm, trip-hop, synthpop, ebm, downtempo
    rock: britpop, emo, post-punk, blues rock
    hip-hop: rap
    hardcore: screamo
    pop: electropop, rnb
    dance: house
    indie: lo-fi, shoegaze
""")
FALSE = pairs("""
    rock: rap, hip-hop, house, jazz, rnb, techno, classical, pop, electronic, soul
    pop: death metal, metal, punk, idm, hard rock, post-rock, hardcore
    metal: punk, emo, classic rock, blues, synthpop
    electronic: folk, country, jazz, punk, rap, indie rock
    indie: metal, rnb, hip-hop, trance
""")
# These were written down with the others, and not looked at until the method was fixed.
TRUE_UNSEEN = pairs("""
    metal: power metal, melodic death metal, gothic metal, nu metal, doom metal, symphonic metal, deathcore
    electronic: techno, trance, electro, electronica, minimal, synth pop
    rock: grunge, soft rock, psychedelic, post-rock, pop punk, rock n roll, garage rock, punk
    hardcore: post-hardcore
    death metal: melodic death metal
    indie: dream pop
    industrial: ebm
    pop: disco
    japanese: j-pop
""")
FALSE_UNSEEN = pairs("""
    rock: hip hop, trance, reggae, dance, urban, disco, idm, ambient, funk, electro
    pop: thrash metal, black metal, metalcore, progressive rock, industrial, shoegaze, punk rock
    metal: britpop, indie, rap, jazz, new wave, grunge
    electronic: heavy metal, blues, hard rock, emo, soul, classic rock
    hip-hop: country, folk, house
    alternative: rnb, rap, country, house
    jazz: trip-hop, rap, techno
""")


SUBJECTS = {  # each with its other spellings, and its kinds
    "Krimi": (["Krimis"], ["Spionage", "Polizei Krimi", "Gerichtsdrama"]),
    "Science Fiction": (["science-fiction", "SF"], ["Raumfahrt", "Cyberpunk", "Zeitreise"]),
    "Liebesroman": (["Liebesromane"], ["Hochzeit", "Regency", "Erotik"]),
    "история": (["истории"], ["античность", "средневековье", "война"]),
    "料理": ([], ["和食", "お菓子", "パン"]),
}
SYNONYM = ("Kochen", "料理")
FILLER = {"gelesen": 0.9, "im Regal": 0.5, "Hörbuch": 0.3, "積読": 0.25, "любимое": 0.15}  # with their shares of items


def applied(votes=True, tail=True, seed=0, users=900, leaf_items=30):
    """Ratings, with tags as people apply them in several languages, and each subject's true parent.

    Filler is on random items, and the commonest has the most votes. A subject has other spellings with fewer votes,
    and stray votes on other items. With `tail`, there are hundreds of tags that were used once.
    """
    rng = np.random.default_rng(seed)
    truth = dict.fromkeys(SUBJECTS) | {kind: subject for subject, (_, kinds) in SUBJECTS.items() for kind in kinds}
    leaves = [tag for tag in truth if truth[tag]]
    leaf_of = np.repeat(np.arange(len(leaves)), leaf_items)
    homes = rng.choice(len(leaves), users)[:, None]
    chance = 0.01 + 0.06 * (homes // 3 == leaf_of // 3) + 0.25 * (homes == leaf_of)
    who, what = np.nonzero(rng.random(chance.shape) < chance)
    rows = []
    for item, leaf in enumerate(leaves[number] for number in leaf_of):
        subject, fame = truth[leaf], rng.lognormal(4, 0.5)
        offers = [(subject, 0.95, 1), (leaf, 0.9, 0.5), *((name, 0.4, 0.2) for name in SUBJECTS[subject][0])]
        offers += [(SYNONYM[0], 0.95, 0.6)] if subject == SYNONYM[1] else []
        offers += [(name, share, 5 if share > 0.8 else 0.1) for name, share in FILLER.items()]
        offers += [(rng.choice(list(SUBJECTS)), 0.3 if votes else 0.03, 0.02)]
        offers += [("".join(rng.choice(list("abcdefghiklmnoprstu"), 7)), 0.7, 0.02)] if tail else []
        rows += [(item, tag, 1 + rng.poisson(fame * part)) for tag, share, part in offers if rng.random() < share]
    tags = pd.DataFrame(rows, columns=["item", "tag", "votes"]).drop_duplicates(["item", "tag"])
    ratings = pd.DataFrame({"user": [f"u{user}" for user in who], "item": what})
    return qviz.read(ratings, item_tags=tags if votes else tags[["item", "tag"]]), truth


def nested(tree, pairs):
    """For each pair of two tags that are both in the tree, whether the second is an ancestor of the first."""
    merged = tree.merged
    named = [tuple(merged.get(tag, tag) for tag in pair) for pair in pairs]
    present = [(child, parent) for child, parent in named if child != parent and {child, parent} <= tree.parents.keys()]
    return [parent in tree.ancestors(child) for child, parent in present]


def recovered(tree, truth):
    return np.mean([tree.parents[tag] == parent for tag, parent in truth.items()])


def shuffled(data, seed):
    """Each item's set of tags moves to another item."""
    moved = dict(zip(data.items.index, np.random.default_rng(seed).permutation(data.items.index), strict=True))
    return replace(data, item_tags=data.item_tags.assign(item=data.item_tags["item"].map(moved)))


def edges(tree):
    return [f"{child} → {parent}" for child, parent in tree.parents.items() if parent]
