"""Writes a file whole or not at all."""

import contextlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Return the file that `path` stands for, or say why it cannot be written."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"{path}: the folder {target.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise FileExistsError(f"{path} exists, and is not a regular file.")
    return target


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a file whose content takes the place of `path` if the block succeeds.

    The work goes into a file without a name, so that even a killed process leaves nothing behind.
    """
    target = check_writable(path)
    with tempfile.TemporaryFile(dir=target.parent) as draft:
        yield draft
        draft.seek(0)
        staged = target.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            with staged.open("xb") as final:
                if target.exists():
                    shutil.copymode(target, staged)
                shutil.copyfileobj(draft, final, 2**20)
                final.flush()
                os.fsync(final.fileno())
            staged.replace(target)
        finally:
            staged.unlink(missing_ok=True)
