import shutil
from pathlib import Path

import numpy as np
import pytest

from fluxwatch.config import load_settings
from tests.jobs.runs import cf_findings, command, dataset, notes, run, table

pytestmark = pytest.mark.real
EXAMPLE = Path(__file__).parents[2] / "examples/bowen.toml"


@pytest.fixture
def config(samples, tmp_path):
    path = Path(shutil.copy(EXAMPLE, tmp_path))
    path.write_text(path.read_text().replace("../../shared/data", str(samples)))
    return path


def assert_right(product):
    seen, maps, whole = (
        dataset(product, "observations"),
        dataset(product, "emissions"),
        table(product).loc["domain", "all"],
    )
    assert seen.sizes["observation"] > 30
    assert (seen.fate == 0).all()
    assert abs((seen.observed - seen.posterior).mean()) < 2
    assert whole.prior_lower < whole.posterior < whole.prior_upper
    assert whole.decided_by == "inventory"
    assert {"mostly_inventory", "partial_inventory"} <= set(notes(product))
    # A stripe taken for a source would raise some cell well above its prior.
    assert (maps.ch4_posterior - 1.25 * maps.ch4_prior).max() < 0.02 * maps.ch4_prior.mean()
    assert np.ptp(maps.ch4_inventory_coverage.values) == pytest.approx(1)


def test_the_example_gives_the_right_result(config, tmp_path):
    result = command("run", "-c", config)
    assert result.returncode == 0, result.stderr
    assert "covers only part" in result.stderr
    product = tmp_path / "bowen/products/latest"
    assert_right(product)
    for path in product.glob("*.nc"):
        assert cf_findings(path, tmp_path / "report") == ""


def test_a_boundary_field_four_years_too_old_makes_no_source(config, samples):
    restart = samples / "gridded/geoschem/GEOSChem.Restart.*"
    config.write_text(
        config.read_text().replace("background_ppb = 1850", f'boundary = "{restart}"')
    )
    product = run(load_settings(config), 1)
    assert_right(product)
    assert "distant_boundary" in notes(product)
