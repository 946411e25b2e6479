"""Made-up plant types and leaf area, in the layouts of GEOS-Chem's bucket."""

from functools import partial

import numpy as np

from tests.stand_ins.grids import _hemco

PLANTS = "HEMCO/MEGAN/v2018-05/CLM4_PFT.geos.025x03125.v201805.nc"
LEAVES = "HEMCO/Yuan_XLAI/v2021-06/Yuan_proc_MODIS_XLAI.025x025.2020.nc"
SHARES = {"BARE": 0.1, "BDLF_DECD_TMPT_TREE": 0.2, "C3_NARC_GRSS": 0.3, "CROP": 0.4}
_OTHERS = """NDLF_EVGN_TMPT_TREE NDLF_EVGN_BORL_TREE NDLF_DECD_BORL_TREE BDLF_EVGN_TROP_TREE
BDLF_EVGN_TMPT_TREE BDLF_DECD_TROP_TREE BDLF_DECD_BORL_TREE BDLF_EVGN_SHRB BDLF_DECD_TMPT_SHRB
BDLF_DECD_BORL_SHRB C3_ARCT_GRSS C4_GRSS"""


def plant_types(folder, step):
    """Land is everywhere, so that any domain has some. The kinds of crop repeat their sum."""
    shares = dict.fromkeys(_OTHERS.split(), 0) | SHARES | {"RAINFED_CORN": SHARES["CROP"]}
    maps = {f"PFT_{name}": (share, "unitless") for name, share in shares.items()}
    return _hemco(folder, maps, np.array(["2000-01"], "M8[M]"), step)


def leaf_area(folder, step):
    """Two of Olson's classes share a leaf area of 1 until April, and of 3 from May."""
    days = np.arange("2020-01-02", "2021-01-01", 8, dtype="M8[D]")
    half = np.where(days < np.datetime64("2020-05"), 0.5, 1.5)[:, None, None]
    maps = {f"XLAI{n:02}": (half * (n in (26, 72)), "cm2/cm2") for n in range(73)}
    return _hemco(folder, maps, days, step)


def files(made, folder, is_full_size):
    """Return what makes each file, by key. The leaves' 73 maps at 0.25 degrees take minutes."""
    return {
        PLANTS: partial(made, plant_types, folder, 0.25 if is_full_size else 10),
        LEAVES: partial(made, leaf_area, folder, 1 if is_full_size else 10),
    }
