"""The built-in demo: real dishes, rated by simulated diners whose tastes are planted.

    rating = round(3 + generosity + quality + taste · traits + noise), kept within 1 to 5

A dish's traits are its tags, so maps, clusters and tag trees have a true structure to find.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import expit

from qviz.dataset import Array, Dataset, Scale
from qviz.resources import ROOT

N_DINERS = 3000  # enough for every dish to be well rated, and few enough to fit at once
NOTE = "The ratings are simulated, by diners who do not exist. The dishes are real; their tags are model-labelled."
_AGES = np.array(["18–24", "25–34", "35–49", "50–64", "65+"])
_DIETS = {"eats everything": 0.74, "pescatarian": 0.08, "vegetarian": 0.12, "vegan": 0.06}
_AVOIDED = {"pescatarian": ["Meat"], "vegetarian": ["Meat", "Seafood"], "vegan": ["Meat", "Seafood", "Vegetarian"]}


def demo(seed: int = 0) -> Dataset:
    """Simulated ratings of dishes, from 1 to 5. The same seed gives the same data."""
    rng = np.random.default_rng(seed)
    dishes = pd.read_csv(ROOT / "data" / "dishes.csv")
    diners = _diners(dishes, rng)
    liking = _liking(dishes, diners, rng)
    users, items = np.nonzero(_tried(dishes, diners, liking, rng))
    generosity = rng.normal(0, 0.3, N_DINERS)
    stars = 3.0 + generosity[users] + liking[users, items] + rng.normal(0, 0.5, len(users))
    return Dataset.build(
        diners.index,
        dishes["dish"],
        users,
        items,
        np.clip(np.round(stars), 1, 5),
        Scale("ratings", 1.0, 5.0, 1.0),
        item_tags=_dish_tags(dishes),
        user_tags=_diner_tags(diners),
        notes=(NOTE,),
        name="Dishes of the world",
        simulated=True,
    )


def _diners(dishes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    # Drawing a dish gives each cuisine a share of the diners in line with its share of the menu.
    home = dishes.iloc[rng.integers(len(dishes), size=N_DINERS)]
    age = rng.choice(len(_AGES), N_DINERS, p=[0.16, 0.27, 0.27, 0.19, 0.11])
    heat = dishes.groupby("cuisine")["spicy"].mean()[home["cuisine"]].to_numpy()
    return pd.DataFrame(
        {
            "cuisine": home["cuisine"].array,
            "region": home["region"].array,
            "age": age,
            "diet": rng.choice(list(_DIETS), N_DINERS, p=list(_DIETS.values())),
            "sweet": rng.normal(0.25 * (2 - age), 0.9),
            "heat": rng.normal(3 * (heat - heat.mean()), 0.85),
        },
        index=[f"Diner {number:04d}" for number in range(1, N_DINERS + 1)],
    )


def _liking(dishes: pd.DataFrame, diners: pd.DataFrame, rng: np.random.Generator) -> Array:
    """Diners × dishes, in stars above or below the middle of the scale."""

    def leaning(trait: str, spread: float) -> Array:
        codes, values = pd.factorize(dishes[trait])
        return rng.normal(0, spread, (N_DINERS, len(values)))[:, codes]

    # A cuisine's taste adds to its region's, which makes the tastes nest as the tags do.
    liking = leaning("region", 0.6) + leaning("cuisine", 0.4) + leaning("course", 0.2) + leaning("diet", 0.2)
    liking += 0.7 * _same(diners, dishes, "region") + 0.7 * _same(diners, dishes, "cuisine")
    liking += np.outer(0.1 + 0.7 * diners["sweet"], dishes["course"] == "Dessert")
    liking += np.outer(0.6 * diners["heat"], dishes["spicy"])
    liking -= 1.4 * np.outer(rng.random(N_DINERS) < 0.15, dishes["diet"] == "Seafood")
    for diet, avoided in _AVOIDED.items():
        liking += np.outer(diners["diet"] == diet, np.where(dishes["diet"].isin(avoided), -1.7, 0.5))
    quality = rng.normal(0.07 * (dishes["fame"] - 2), 0.22)
    return np.asarray(liking + quality)


def _tried(dishes: pd.DataFrame, diners: pd.DataFrame, liking: Array, rng: np.random.Generator) -> Array:
    """Who rated what. People mostly try what is famous, familiar or likely to please: a selection bias."""
    appetite = rng.normal(0, 0.65, (N_DINERS, 1))
    fame = rng.normal(0.85 * dishes["fame"], 0.2)
    familiar = 0.7 * _same(diners, dishes, "region") + 1.3 * _same(diners, dishes, "cuisine")
    chance = expit(-4.9 + appetite + fame + familiar + 0.7 * liking)
    luck = rng.random(chance.shape) / chance
    # Everyone rates at least their five likeliest dishes.
    return np.asarray((luck < 1) | (luck <= np.partition(luck, 4, axis=1)[:, 4:5]))


def _same(diners: pd.DataFrame, dishes: pd.DataFrame, trait: str) -> Array:
    codes, values = pd.factorize(dishes[trait])
    return np.asarray(values.get_indexer(diners[trait])[:, None] == codes)


def _dish_tags(dishes: pd.DataFrame) -> pd.DataFrame:
    tags = dishes.set_index("dish")[["region", "cuisine", "course", "diet"]]
    tags["wider diet"] = tags["diet"].map({"Vegan": "Vegetarian"})
    tags["heat"] = dishes["spicy"].map({1: "Spicy"}).array
    return _long(tags, "item")


def _diner_tags(diners: pd.DataFrame) -> pd.DataFrame:
    attributes = {
        "Age": _AGES[diners["age"]],
        "Home region": diners["region"],
        "Diet": diners["diet"],
        "Sweet tooth": np.where(diners["sweet"] > 0.4, "yes", "no"),
        "Spice": np.array(["mild", "medium", "hot"])[np.digitize(diners["heat"], [-0.5, 0.5])],
    }
    return _long(pd.DataFrame(attributes, diners.index).apply(lambda values: f"{values.name}: " + values), "user")


def _long(tags: pd.DataFrame, owner: str) -> pd.DataFrame:
    rows = tags.stack().dropna().droplevel(1).rename_axis(owner).reset_index(name="tag")
    return rows.astype("str").sort_values([owner, "tag"], ignore_index=True)
