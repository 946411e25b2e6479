"""What the names in a file say: which gas, which sector, which year, and what is no emission."""

import re
from collections.abc import Iterable
from pathlib import Path

from fluxwatch.core.units import EMITTED, Species

TOTAL = "total"
EDGAR, MEIC, CAMS = "EDGAR", "MEIC", "CAMS-GLOB-ANT"

_TOTAL_WORDS = {"total", "totals", "tot", "sum"}
_FILLER = {"e", "em", "emi", "emis", "emiss", "emission", "emissions", "flux", "fluxes", "flx"}
_FILLER |= {"sector", "sectors", "of", "from", "bkl"}
_GASES = re.compile(
    r"(?i:(?<!non.)(?<!non)methane|ch4|co2|carbon.dioxide|carbon.monoxide|n2o|nitrous.oxide|nmvoc"
    r"|no2|so2|nh3|sf6|c2h6|hcho|pm2|pm10|nitrogen.(?:di|mon)?oxide|nitric.oxide|volatile.organic)"
    r"|(?<![A-Za-z0-9])(?:(?i:co|nox|vocs?|bc|oc)|NO)(?![A-Za-z0-9])"
)
# Short names lie inside other words, as "co" does in "coal", so these must stand alone.
_REACTIVE = {
    "co": r"co|carbon.monoxide",
    "nox": r"no_?[x2]?|nitrogen.(?:di|mon)?oxides?|nitric.oxide",
    "nmvoc": r"(?:nm)?vocs?|(?:non.?methane.)?volatile.organic(?:.compounds?)?",
}
_DATE = re.compile(
    r".*(?<![^\W_])(?P<year>(?:19|20)\d\d)"
    r"(?:[-_]?(?P<month>0[1-9]|1[0-2]|(?<=_)[1-9])(?!\.\d))?(?![^\W_])"
)

EMISSION = re.compile(r"(?i)emis(?!siv)|\bemi_")
FLUX = re.compile(r"(?i)flux|flx")
#: Water and energy have fluxes too, and gases have concentrations.
OTHER_QUANTITY = re.compile(
    r"(?i)moisture|precip|\brain|snow|evapo|runoff|vapou?r|cloud|convect|heat.flux|radiat|wave"
    r"|momentum|mixing|fraction|concentration|column|\bpp[mbt]|(kg|mol)[ /](kg|mol)"
)
ANCILLARY = re.compile(
    r"(?i)mask|frac(?!k)|flag|count|region|popul|bounds|bnds|^x?(lat|lon)|(area(cella)?|_id|index)$"
)
UNCERTAINTY = re.compile(r"(?i)uncert|error|stdev|(^|_)(std|sd|sigma|unc|err)($|_)")


def spellings(species: Species) -> str:
    """Return a pattern for a gas's formula or name, in any case."""
    if species.name in _REACTIVE:
        return f"(?i:{_REACTIVE[species.name]})(?![A-Za-z0-9])"
    return f"(?i:{species.name}|{species.long_name.replace('_', '.')})"


def formula(gas: str) -> str:
    """Return a gas's name as people write it."""
    return "NOx" if gas == "nox" else gas.upper()


def gas_called(word: str) -> str:
    """Return the name of the gas that a word spells; or else the word, in lower case."""
    known = (name for name, one in EMITTED.items() if re.fullmatch(spellings(one), word))
    return next(known, word.lower())


def gas_named(texts: Iterable[str], species: Species) -> str | None:
    """Return the gas in the first text that names any: ``species.name`` if that is among them."""
    for text in texts:
        if gases := [gas_called(gas) for gas in _GASES.findall(text)]:
            return species.name if species.name in gases else gases[0]
        if "carbontracker" in text.lower():  # its CO2 files name no gas; its CH4 files do
            return "co2"
    return None


def sector_named(text: str, species: Species) -> str:
    """Shorten a name to its sector: ``ch4_sector_livestock`` to livestock, ``emi_ch4`` to ""."""
    if is_short := species.name in _REACTIVE:
        gas = (
            rf"(?<![^\W_])((expressed.)?as.(n(?![^\W_])|{spellings(species)})|{spellings(species)})"
        )
        text = re.sub(gas, " ", text.lower())
    text = re.sub(species.long_name.replace("_", "."), species.name, text.lower())
    words = [
        word
        for word in re.findall(r"[^\W_]+", text)
        if word not in _FILLER and (is_short or species.name not in word)
    ]
    return TOTAL if words and set(words) <= _TOTAL_WORDS | {"all"} else "_".join(words)


def subtotal_of(sector: str) -> set[str] | None:
    """Return the other words of a name that says "total", such as coal in ``coal_total``."""
    words = set(sector.split("_"))
    return words - _TOTAL_WORDS if words & _TOTAL_WORDS else None


def split_at_date(path: Path) -> tuple[int | None, int | None, str]:
    """Return the last year in a file's name, the month that follows it, and the rest."""
    stem = re.sub(r"\.\d+\.\d+x\d+\.\d+$", "", path.stem)  # a resolution, as in .0.1x0.1
    if not (found := _DATE.match(stem)):
        return None, None, ""
    month = int(found["month"]) if found["month"] else None
    return int(found["year"]), month, stem[found.end() :]
