"""Many photos on this machine's cores, in order and in constant memory."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from leaflens.batch.heatmap_files import HEATMAP_SUFFIX, add_heatmaps
from leaflens.errors import PhotoError
from leaflens.imaging.files import walk_files
from leaflens.imaging.loader import is_photo_file
from leaflens.models.classifier import Evidence
from leaflens.models.folder import DEFAULT_MODEL, load
from leaflens.models.model import Model
from leaflens.models.result import Result
from leaflens.parallel import map_ahead
from leaflens.paths import StrPath, one_or_many


def predict_files(
    paths: StrPath | Iterable[StrPath],
    model: Model | StrPath = DEFAULT_MODEL,
    *,
    crop: str | None = None,
    top: int = 3,
    same_plant: bool = False,
    heatmaps: StrPath | None = None,
) -> Iterator[Result]:
    """Yield a result for each file and each photo in a folder, or one for them all."""
    loaded = model if isinstance(model, Model) else load(model)
    crop = loaded.check_question(crop, top)
    folder = Path(heatmaps) if heatmaps else None
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    files = _find_photos(one_or_many(paths))

    def predict(file: str) -> Result:
        return add_heatmaps(loaded.predict(file, crop, top), [file], loaded, folder)

    if same_plant:
        return _predict_plant(files, loaded, crop, top, folder)
    return map_ahead(predict, files)


def _predict_plant(
    files: Iterable[str], model: Model, crop: str | None, top: int, heatmaps: Path | None
) -> Iterator[Result]:
    """An unreadable photo gets its own row, and the rest still get their answer."""

    def examine(file: str) -> tuple[str, Evidence | PhotoError]:
        try:
            return file, model.examine(file)
        except PhotoError as error:
            return file, error

    readable = {}
    for file, outcome in map_ahead(examine, files):
        if isinstance(outcome, PhotoError):
            yield Result.unreadable(file, str(outcome))
        else:
            readable[file] = outcome
    if readable:
        result = model.answer("; ".join(readable), list(readable.values()), crop, top)
        yield add_heatmaps(result, readable, model, heatmaps)


def _find_photos(paths: Iterable[StrPath]) -> Iterator[str]:
    for path in paths:
        if not Path(path).is_dir():
            yield os.fspath(path)
            continue
        for file in walk_files(Path(path)):
            if not file.name.endswith(HEATMAP_SUFFIX) and (is_photo_file(file) or file.is_dir()):
                yield str(file)
