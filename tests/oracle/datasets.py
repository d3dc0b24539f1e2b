"""Reads what a run file gives as `{file, dataset}`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .formulas import Array


def locate_datasets(run_file: Mapping[str, Any], folder: Path) -> None:
    """Makes each `file` absolute, since it is relative to the run file's folder."""
    for given in [
        *run_file.get("coefficients", {}).values(),
        *(field.get("initial") for field in run_file["fields"].values()),
        *(source["add"] for source in run_file.get("sources", [])),
    ]:
        if isinstance(given, dict):
            given["file"] = str(folder.absolute() / given["file"])


def read_dataset(given: Mapping[str, str]) -> Array:
    import h5py  # Here, so that run files without datasets need no h5py.

    with h5py.File(given["file"], "r") as file:
        return np.asarray(file[given["dataset"]][()], np.float64)
