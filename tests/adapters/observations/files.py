"""Small made-up files of each format."""

import numpy as np
import xarray as xr

NOON = 1_717_243_200  # 2024-06-01 12:00 UTC
STARTS = "Time-averaged values are reported at the beginning of the averaging interval."


def times(*stamps):
    return np.array(stamps, dtype="datetime64[ms]").tolist()


def _headed(path, attributes, last, rows, first="header_lines "):
    lines = [f"# {key} : {value}" for key, value in attributes.items() if value is not None]
    header = [f"# {first}: {len(lines) + 2}", *lines, last]
    path.write_text("\n".join([*header, *rows, ""]), encoding="utf-8")
    return path


def obspack(path, attributes=(), **changes):
    """Write netCDF if the name ends in .nc, and else text. A column or attribute of None goes."""
    columns = {
        "time": NOON, "value": 1900.0, "value_unc": 2.0, "latitude": 36.5, "longitude": 126.3,
        "altitude": 87.0, "elevation": 47.0, "intake_height": 40.0, "qcflag": "...",
    } | changes  # fmt: skip
    columns = {name: np.atleast_1d(one) for name, one in columns.items() if one is not None}
    columns = dict(zip(columns, np.broadcast_arrays(*columns.values()), strict=True))
    attributes = {
        "site_code": "AMY", "site_name": "Anmyeon-do, Corée", "dataset_parameter": "ch4",
        "dataset_project": "tower-insitu", "dataset_data_frequency": 1,
        "dataset_data_frequency_unit": "hour", "time:comment": STARTS,
        "value:units": "nanomol mol-1",
    } | dict(attributes)  # fmt: skip
    if path.suffix != ".nc":
        rows = [" ".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
        return _headed(path, attributes, " ".join(columns), rows)
    data = xr.Dataset({name: ("obs", one) for name, one in columns.items()})
    if "qcflag" in data:
        data["qcflag"] = data["qcflag"].astype("S10")
    for name in {"time", "start_time", "midpoint_time"} & set(columns):
        data[name].attrs["units"] = "seconds since 1970-01-01T00:00:00Z"
    for key, value in attributes.items():
        name, _, key = key.rpartition(":")
        if value is not None:
            (data[name] if name else data).attrs[key] = value
    data.to_netcdf(path)
    return path


def wdcgg_row(start, end="-999 -9 -9 -9 -9 -9", value=1900, flag=1, flask=-999.999):
    return f"AMY {start} {end} {value} -999.999 -9 36.5 126.3 87 47 40 {flask} x {flag} 1 2 3"


def wdcgg(path, period, rows, zone="UTC"):
    attributes = {
        "Data_Set_Name": f"ch4_amy_surface-insitu_1_9999-9999_{period}",
        "site_lst2utc": "UTC+09:00", "dataset_parameter": "ch4", "dataset_selection_tag": period,
        "dataset_project": "surface-insitu", "dataset_time_zone": zone, "value:units": "ppb",
    }  # fmt: skip
    names = (
        f"# site_gaw_id {2 * 'year month day hour minute second '}value value_unc nvalue latitude "
        "longitude altitude elevation intake_height flask_no ORG_QCflag QCflag instrument "
        "measurement_method scale"
    )
    return _headed(path, attributes, names, rows)


def noaa_event(path, samples):
    """Each sample is a flask, a gas, a value and a flag."""
    names = (
        "# data_fields: sample_site_code sample_year sample_month sample_day sample_hour "
        "sample_minute sample_seconds sample_latitude sample_longitude sample_intake_height "
        "sample_id parameter_formula analysis_value analysis_flag"
    )
    rows = [f"TAP 2024 06 01 12 00 00 36.7 126.1 5 {sample}" for sample in samples]
    return _headed(path, {}, names, rows, first="number_of_header_lines")


def icartt(path, variables, rows, clock="Time_Start, seconds", interval=10, scale=1):
    """The rows give the time and then ``variables``; a position is put in between."""
    variables = ["Latitude, degN", "Longitude, degE", *variables]
    header = [
        "Someone", "Somewhere", "A merge", "MISSION", "1, 1", "2024, 06, 01, 2024, 12, 01",
        str(interval), clock, str(len(variables)),
        ", ".join(["1"] * (len(variables) - 1) + [str(scale)]),
        ", ".join(["-9999"] * len(variables)), *variables, "0", "4", "PLATFORM: DC-8",
        "ULOD_FLAG: -77777", "LLOD_FLAG: -88888",
        ", ".join(one.split(",")[0] for one in [clock, *variables]),
    ]  # fmt: skip
    lines = [", ".join(map(str, [time, 37.0, 283.5, *rest])) for time, *rest in rows]
    path.write_bytes("\r\n".join([f"{len(header) + 1}, 1001", *header, *lines, ""]).encode())
    return path


def seen(columns, profile):
    """What columns make of a dry profile on their own layers."""
    return columns.offset + (columns.weights * profile).sum(axis=1)
