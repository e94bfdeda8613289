"""How true and how quick tag trees are: python benchmarks/tags.py [demo movielens lastfm goodbooks planted timing]"""

import re
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from common import DATASETS, machine, timed
from playwright.sync_api import sync_playwright

import qviz
from qviz.models import Settings, fit_model
from qviz.resources import ROOT
from qviz.tags.inclusion import MEASURES
from tests.browser.harness import CHROMIUM, FLAGS, Server, settle
from tests.tags import answers
from tests.tags import goodbooks as books
from tests.tags.answers import edges, nested, recovered, shuffled


def linked(tree, pairs):
    """Of the pairs whose tags are both in the tree, how many have the second as an ancestor of the first."""
    found = nested(tree, pairs)
    return f"{sum(found)}/{len(found)}"


def planted(first_seed=100):
    rows = []
    for story in answers.STORIES:
        for seed, (name, shape) in enumerate(answers.SHAPES.items(), first_seed):
            for parent_items in (30, 15):
                data, truth = answers.planted(story, shape, seed, leaf_items=30, parent_items=parent_items)
                usual, nonnegative = qviz.fit(data), qviz.fit(data, model="nonnegative")
                shares = {measure: recovered(qviz.tag_tree(usual, measure=measure), truth) for measure in MEASURES}
                shares["fans, NNM"] = recovered(qviz.tag_tree(nonnegative), truth)
                rows.append({"story": story, "shape": name, "parent items": parent_items, **shares})
    frame = pd.DataFrame(rows)
    print("Planted trees: the share of tags with their true parent (a leaf has 30 items)")
    print(frame.drop(columns=["shape", "parent items"]).groupby("story").mean().round(2))
    print(frame.pivot_table("fans", "story", ["parent items", "shape"]).round(2).to_string())


def lastfm(data):
    models = [fit_model(data, Settings(seed=seed)) for seed in (0, 1)]
    lists = {
        name.lower(): pairs for name, pairs in vars(answers).items() if name.startswith(("NAMED", "TRUE", "FALSE"))
    }
    rows = {}
    for measure in MEASURES:
        first, second = (qviz.tag_tree(model, measure=measure) for model in models)
        agreement = np.mean([second.parents.get(tag) == parent for tag, parent in first.parents.items()])
        rows[measure] = {name: linked(first, pairs) for name, pairs in lists.items()} | {
            "seeds agree": f"{agreement:.0%}"
        }
    plain = qviz.tag_tree(models[0], unvoted(data))
    rows["fans, without votes"] = {name: linked(plain, pairs) for name, pairs in lists.items()}
    print("Last.fm: pairs with the parent as an ancestor", pd.DataFrame(rows).T.to_string(), sep="\n")
    print("Links once shuffled:", len(edges(qviz.tag_tree(models[0], shuffled(data, 0)))))

    start = time.perf_counter()
    tree = qviz.tag_tree(models[0], most=500)
    built, _, resampled = time.perf_counter(), tree.table, time.perf_counter()
    moves = []
    for epsilon in (0.1, 0.2, 0.05, 0.3):
        before, _ = time.perf_counter(), tree.comparisons.tree(epsilon).table
        moves.append(time.perf_counter() - before)
    print(f"500 tags: {built - start:.2f} s, {resampled - start:.2f} s with the bootstrap; a new ε {max(moves):.3f} s")


def movielens(data):
    model = fit_model(data, Settings())
    print("ML-1M:", "; ".join(edges(qviz.tag_tree(model))))
    print("Its users:", "; ".join(edges(qviz.tag_tree(model, side="users"))))
    surviving = [len(edges(qviz.tag_tree(model, shuffled(data, seed)))) for seed in range(100)]
    print(f"100 shuffles of the genres: {sum(surviving)} edges in all, at most {max(surviving)} in one")


def demo():
    tree = qviz.tag_tree(fit_model(qviz.demo(), Settings()))
    regions = pd.read_csv(ROOT / "data" / "dishes.csv").groupby("cuisine")["region"].first().to_dict()
    others = [f"{child} → {parent}" for child, parent in tree.parents.items() if parent and child not in regions]
    print(f"Demo: {recovered(tree, regions):.0%} of cuisines lie under their region. Other edges:", "; ".join(others))


def goodbooks(data):
    rows = {}
    for name, tagged in {"as published": data, "without votes": unvoted(data)}.items():
        model = qviz.fit(tagged)
        tree = qviz.tag_tree(model)
        in_use = qviz.tags_in_use(tagged)
        named = {tag for pairs in (books.TRUE, books.TRUE_UNSEEN) for pair in pairs for tag in pair}
        fuller = qviz.tag_tree(model, also=filter(in_use.standing_for, sorted(named)))
        spelt = [{in_use.standing_for(name) for name in line} for line in books.SPELLINGS]
        rows[name] = {
            "true, seen": linked(tree, books.TRUE),
            "true, unseen": linked(tree, books.TRUE_UNSEEN),
            "true with their tags added, seen": linked(fuller, books.TRUE),
            "true with their tags added, unseen": linked(fuller, books.TRUE_UNSEEN),
            "false, seen": linked(fuller, books.FALSE),
            "false, unseen": linked(fuller, books.FALSE_UNSEEN),
            "shelves in the tree": " ".join(tag for tag in tree.names if re.search(books.SHELF, tag)) or "none",
            "tags in the tree in two spellings": sum(len(set(line) & set(tree.names)) > 1 for line in books.SPELLINGS),
            "tags with every listed spelling merged": f"{sum(len(heads) == 1 for heads in spelt)}/{len(spelt)}",
            "neighbours merged": f"{sum(map(partial(are_merged, in_use), books.APART))}/{len(books.APART)}",
            "set aside, of the 100 commonest shelves": commonest_shelves_set_aside(in_use),
            "links once shuffled": len(edges(qviz.tag_tree(model, shuffled(tagged, 0)))),
        }
        print(f"goodbooks {name} has the roots:", ", ".join(tree.names[row] for row in tree.children[-1]))
    print(pd.DataFrame(rows).to_string())


def unvoted(data):
    return replace(data, item_tags=data.item_tags[["item", "tag"]])


def are_merged(in_use, pair):
    first, second = map(in_use.standing_for, pair)
    return first is not None and first == second


def commonest_shelves_set_aside(in_use):
    sizes = pd.concat([in_use.set_aside["Items"], pd.Series(np.diff(in_use.weights.indptr), in_use.names)])
    shelves = sizes[[bool(re.search(books.SHELF, tag)) for tag in sizes.index]].nlargest(100)
    return shelves.index.isin(in_use.set_aside.index).sum()


def timing():
    """Each read starts from nothing, so no result is remembered. The best of three leaves out imports."""
    times = []
    for _ in range(3):
        data, reading = timed(lambda: qviz.read(DATASETS / "goodbooks"), 1)
        model = qviz.fit(data)
        times.append((reading, timed(lambda model=model: qviz.tag_tree(model).table, 1)[1]))
    print(f"{len(data.item_tags):,} item-tag rows, {machine()}")
    for label, (reading, ordering) in {"first": times[0], "best": min(times, key=sum)}.items():
        print(f"From files to tree, {label}: {reading + ordering:.2f} s, of which {reading:.2f} s to read")
    with tempfile.TemporaryDirectory() as home, sync_playwright() as driver:
        server = Server(home, DATASETS / "goodbooks")
        try:
            page = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_page()
            for tag, button in (("history", "Reject the link"), ("memoir", "Accept the link")):
                marked = page.locator(".bartext", has_text=f"✎ {tag}").wait_for
                time_an_edit(page, f"{server.url}/tags?tag={tag}", button, marked)
            gone = partial(page.locator(".bartext", has_text="horror").wait_for, state="detached")
            time_an_edit(page, f"{server.url}/tags?tag=horror", "Hide", gone)
        finally:
            server.stop()


def time_an_edit(page, url, button, until_redrawn):
    page.goto(url)
    settle(page)
    page.get_by_role("button", name=button).hover()
    page.mouse.down()
    started = time.perf_counter()
    page.mouse.up()
    until_redrawn()
    print(f"{button}, from the click to the new tree in a browser: {time.perf_counter() - started:.2f} s")


def main(parts):
    work = {
        "demo": demo,
        "movielens": lambda: movielens(qviz.read(DATASETS / "ml-1m")),
        "lastfm": lambda: lastfm(qviz.read(DATASETS / "lastfm-2k")),
        "goodbooks": lambda: goodbooks(qviz.read(DATASETS / "goodbooks")),
        "planted": planted,
        "timing": timing,
    }
    for part in parts or work:
        work[part]()


if __name__ == "__main__":
    main(sys.argv[1:])
