import pytest

from fluxwatch.adapters.inventory.units import parse_unit
from fluxwatch.core.units import CH4, UnitError


@pytest.mark.parametrize(
    ("text", "factor", "per_area", "span"),
    [
        ("kg m-2 s-1", 1, True, "second"),
        ("kg/m2/s", 1, True, "second"),
        ("Kg m**-2 s**-1", 1, True, "second"),
        ("kg.m^-2.s^-1", 1, True, "second"),
        ("kg/(m\u00b2 s)", 1, True, "second"),
        ("kg m\u207b\u00b2 s\u207b\u00b9", 1, True, "second"),
        ("kg CH4 m-2 s-1", 1, True, "second"),
        ("kgCH4/m2/s", 1, True, "second"),
        ("mol/m2/s", 0.016043, True, "second"),
        ("\u00b5mol m-2 s-1", 1.6043e-8, True, "second"),
        ("mol km^-2 hr^-1", 4.45639e-12, True, "second"),
        ("molec/cm2/s", 2.66400e-22, True, "second"),
        ("molecules cm-2 s-1", 2.66400e-22, True, "second"),
        ("mg m-2 d-1", 1.15741e-11, True, "second"),
        ("Mg/km2/yr", 1e-3, True, "year"),
        ("t km-2 a-1", 1e-3, True, "year"),
        ("kg/ha/year", 1e-4, True, "year"),
        ("Tg CH4 per grid cell per month", 1e9, False, "month"),
        ("kg/h", 1 / 3600, False, "second"),
        ("Tonnes", 1e3, False, "period"),
    ],
)
def test_usual_spellings(text, factor, per_area, span):
    unit = parse_unit(text, CH4)
    assert unit.factor == pytest.approx(factor, rel=1e-5, abs=0)
    assert (unit.per_area, unit.span) == (per_area, span)


@pytest.mark.parametrize(
    "text",
    [
        *("", "UNKNOWN", "1", "ppb", "kg m-2", "kg m2 s", "kg m-3 s-1", "kg/m-2/s", "kg/s/s"),
        *("kg C m-2 s-1", "kg CO2 m-2 s-1", "t CO2eq/yr", "MG/km2/yr", "mt/yr", "1e3 kg/s"),
    ],
)
def test_anything_doubtful_is_refused(text):
    with pytest.raises(UnitError):
        parse_unit(text, CH4)
