"""Heat maps saved beside a batch's results."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from leaflens.models.model import Model
from leaflens.models.result import Result

HEATMAP_SUFFIX = ".heatmap.jpg"


def add_heatmaps(result: Result, files: Iterable[str], model: Model, folder: Path | None) -> Result:
    if folder is None or not result.predictions:
        return result
    written = []
    for file in map(Path, files):
        # Photos in different folders often share a name.
        tag = hashlib.sha256(os.fsencode(file.absolute())).hexdigest()[:8]
        target = folder / f"{file.stem[:50]}-{tag}{HEATMAP_SUFFIX}"
        model.heatmap(file, result.predictions[0].label).save(target, quality=88)
        written.append(str(target))
    return replace(result, heatmaps=written)
