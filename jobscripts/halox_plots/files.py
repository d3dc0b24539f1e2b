"""Names the files that plot.py writes, and writes each whole or not at all."""

import itertools
import os
from collections.abc import Container
from pathlib import Path

from halox_plots import BadInput

LONGEST_STEM = 240  # In bytes.


def free_name(folder: Path, stem: str, taken: Container[Path]) -> Path:
    """Inputs from two folders may share a name, and a field's may be longer than a file's."""
    stem = os.fsencode(stem)[:LONGEST_STEM].decode(errors="ignore")
    names = (f"{stem}.png" if number == 1 else f"{stem}-{number}.png" for number in itertools.count(1))
    return next(folder / name for name in names if folder / name not in taken)


def write_whole(path: Path, contents: bytes) -> None:
    draft = path.with_name(f".plot-{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(contents)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        cause = "its folder is a file" if isinstance(error, FileExistsError) else error.strerror
        raise BadInput(f"cannot write {path}: {cause}; name another place") from None
