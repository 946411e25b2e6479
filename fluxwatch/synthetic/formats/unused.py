"""Variables of TROPOMI's products that Fluxwatch does not read, but without which HARP fails."""

import netCDF4

from fluxwatch.config.roles import Role
from fluxwatch.synthetic.formats.swath import GEOLOCATIONS, INPUTS, PIXEL, RESULTS, write


def _with_precision(*names: str) -> tuple[str, ...]:
    return *names, *(f"{name}_precision" for name in names)


_NO2_COLUMNS = "slant_column_density", "stratospheric_column", "summed_total_column", "total_column"
_RESULTS = {
    "tropomi_no2": (
        *_with_precision(*(f"nitrogendioxide_{name}" for name in _NO2_COLUMNS)),
        "air_mass_factor_stratosphere",
        "cloud_fraction_crb_nitrogendioxide_window",
        "cloud_radiance_fraction_nitrogendioxide_window",
    ),
    "tropomi_hcho": (
        *_with_precision(
            "cloud_fraction_intensity_weighted", "formaldehyde_tropospheric_air_mass_factor"
        ),
        "formaldehyde_clear_air_mass_factor",
        "formaldehyde_slant_column_corrected",
        "formaldehyde_slant_column_corrected_trueness",
        "formaldehyde_tropospheric_air_mass_factor_trueness",
        "formaldehyde_tropospheric_vertical_column_trueness",
    ),
    "tropomi_co": (
        *_with_precision("water_total_column"),
        *("height_scattering_layer", "scattering_optical_thickness_SWIR"),
    ),
}
_CLOUDS = "cloud_albedo_crb", "cloud_pressure_crb", "cloud_fraction_crb", "cloud_height_crb"
_INPUTS = {
    "tropomi_no2": ("aerosol_index_354_388", "apparent_scene_pressure", "scene_albedo", *_CLOUDS),
    "tropomi_hcho": ("aerosol_index_340_380", *_with_precision(*_CLOUDS)),
    "tropomi_co": (),
}


def declare_unused(dataset: netCDF4.Dataset, role: Role) -> None:
    """Add them with no values, which takes almost no room."""
    geolocations, results, inputs = (dataset[name] for name in (GEOLOCATIONS, RESULTS, INPUTS))
    for name in "altitude", "latitude", "longitude":
        write(geolocations, f"satellite_{name}", None, axes=PIXEL[:2])
    for name in "solar_azimuth", "solar_zenith", "viewing_azimuth", "viewing_zenith":
        write(geolocations, f"{name}_angle", None)
    for name in _RESULTS[role]:
        write(results, name, None)
    for name in "surface_altitude_precision", "eastward_wind", "northward_wind", *_INPUTS[role]:
        write(inputs, name, None)
    write(results, "processing_quality_flags", None, kind="u4")
    if role == "tropomi_no2":
        write(inputs, "snow_ice_flag", None, kind="u1")
        clouds = results.createGroup("O22CLD")
        for name in *_with_precision(*_CLOUDS), "surface_albedo":
            write(clouds, f"o22cld_{name}", None)
