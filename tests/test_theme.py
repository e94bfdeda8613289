"""The palette, measured as colour-blind people see it."""

import tomllib

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from qviz.resources import ROOT
from qviz.theme import GROUNDS, PALETTE, contrast, dot, ink

# On linear RGB, at full severity: Machado, Oliveira and Fernandes (2009).
EYES = {
    "normal": np.eye(3),
    "protanopia": [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    "deuteranopia": [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.01182, 0.04294, 0.968881]],
}
# Ottosson's OKLab, here times 100, where a difference of about 2 can just be seen.
TO_CONES = [[0.412221, 0.536333, 0.051446], [0.211903, 0.6807, 0.107397], [0.088302, 0.281719, 0.629979]]
TO_OKLAB = [[0.210454, 0.793618, -0.004072], [1.977998, -2.428592, 0.450594], [0.025904, 0.782772, -0.808676]]


def closest_pair(colours, eyes):
    shares = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    seen = np.clip(linear @ np.transpose(EYES[eyes]), 0, 1)
    return pdist(100 * np.cbrt(seen @ np.transpose(TO_CONES)) @ np.transpose(TO_OKLAB)).min()


def test_the_measure_finds_a_red_and_a_green_that_are_confused():
    assert closest_pair(["#000000", "#ffffff"], "normal") == pytest.approx(100, abs=0.1)
    assert closest_pair(["#d62728", "#2ca02c"], "normal") > 25
    assert closest_pair(["#d62728", "#2ca02c"], "deuteranopia") < 4.5


@pytest.mark.parametrize(
    ("count", "eyes", "least"),
    [(12, "normal", 14), (30, "normal", 8), (30, "protanopia", 4.9), (30, "deuteranopia", 4.9)],
)
@pytest.mark.parametrize("theme", GROUNDS)
def test_colours_stay_apart(count, eyes, least, theme):
    assert len(PALETTE) >= count
    assert closest_pair([dot(colour, theme) for colour in PALETTE[:count]], eyes) > least


@pytest.mark.parametrize("theme", GROUNDS)
def test_dots_show_and_names_can_be_read_on_both_themes(theme):
    assert contrast("#767676", "#ffffff") == pytest.approx(4.54, abs=0.01)  # WCAG's well-known grey
    ground = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())["theme"][theme]["backgroundColor"]
    assert GROUNDS[theme] == ground
    assert min(contrast(dot(colour, theme), ground) for colour in PALETTE) > 1.9
    assert min(contrast(ink(colour, theme), ground) for colour in PALETTE) > 4.5
