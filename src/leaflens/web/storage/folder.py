"""The data folder, whose files only their owner can read."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_data_path


def default_data_dir() -> Path:
    return user_data_path("leaflens", appauthor=False)


def write_private_file(path: Path, content: bytes) -> None:
    """Write the whole file or none of it. A temporary file starts out owner-only."""
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
