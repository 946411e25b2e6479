"""The satellites that see NO2, HCHO and CO. Keys that end in e15 are in 1e15 molecules per cm2."""

from pydantic import NonNegativeFloat

from fluxwatch.config.satellite import SatelliteSettings
from fluxwatch.config.section import Days, Share


class ColumnSettings(SatelliteSettings):
    """What they all have. The keys mean what those of TROPOMI's methane do.

    The model's errors are large, since they stand for what many neighbouring cells share.
    """

    unit = "e15"

    wait_days: Days = 7
    error_correlation: Share = 0.1
    # The background term takes up a constant bias. Beside it, monitors in towns would set the two
    # against each other.
    constant_bias_e15: NonNegativeFloat = 0.0
    albedo_bias_e15: NonNegativeFloat = 0.0
    latitude_bias_e15: NonNegativeFloat = 0.0


class TropomiColumnSettings(ColumnSettings):
    """One of TROPOMI's products, under its original names."""

    min_qa: Share = 0.5


class No2Settings(TropomiColumnSettings):
    """Tropospheric NO2."""

    min_qa: Share = 0.75
    model_error_e15: NonNegativeFloat = 0.3
    model_error_share: NonNegativeFloat = 0.8


class HchoSettings(TropomiColumnSettings):
    """Tropospheric HCHO."""

    correct_bias: bool = False
    """Undo the bias against ground spectrometers: 25 % high in clean air, 30 % low in polluted."""
    model_error_e15: NonNegativeFloat = 1.0
    model_error_share: NonNegativeFloat = 0.8


class CoSettings(TropomiColumnSettings):
    """The whole column of CO."""

    error_correlation: Share = 0.3
    model_error_e15: NonNegativeFloat = 40.0
    model_error_share: NonNegativeFloat = 0.1


class MopittSettings(ColumnSettings):
    """MOPITT's CO, which ended in 2025. It is taken as unbiased."""

    wait_days: Days = 0
    error_correlation: Share = 0.5
    model_error_e15: NonNegativeFloat = 80.0
    model_error_share: NonNegativeFloat = 0.1
