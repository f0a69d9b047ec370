"""Find, read and write model folders."""

import hashlib
import io
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from leaflens.catalog import Catalog
from leaflens.errors import ModelError, UsageError
from leaflens.models.backbone import Backbone
from leaflens.models.card import FORMAT_VERSION, Card
from leaflens.models.classifier import Classifier
from leaflens.models.model import Model
from leaflens.paths import StrPath

SHIPPED = Path(__file__).parent / "shipped"
DEFAULT_MODEL = "crops"
CARD, GRAPH, CLASSIFIER, CATALOG = "card.json", "backbone.onnx", "classifier.npz", "catalog.toml"


def shipped_names() -> list[str]:
    return sorted(card.parent.name for card in SHIPPED.glob(f"*/{CARD}"))


def locate(name: StrPath) -> Path:
    """A shipped model's name always means that model; write `./crops` for a folder so named."""
    folder = SHIPPED / name if name in shipped_names() else Path(name).expanduser()
    if not folder.is_dir():
        shipped = ", ".join(shipped_names())
        raise ModelError(f"There is no model '{name}'. Give a model folder or one of: {shipped}.")
    if not (folder / CARD).is_file():
        raise ModelError(f"{folder} is not a model folder: it has no {CARD}.")
    return folder


def load(name: StrPath = DEFAULT_MODEL) -> Model:
    """Load a shipped model by its name, or any model from its folder."""
    folder = locate(name)
    try:
        card = _read_card(folder)
        graph = _read_checked(folder, card.graph, card)
        with np.load(io.BytesIO(_read_checked(folder, CLASSIFIER, card))) as arrays:
            classifier = Classifier.from_arrays(arrays)
        if not set(card.labels) == set(card.calibration.max_doubt) == set(classifier.labels):
            raise ValueError(f"the labels in {CARD} are not those of {CLASSIFIER}")
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise ModelError(
            f"The model in {folder} is damaged: {error}. Copy it again, or train it again."
        ) from error
    catalog = Catalog(folder / CATALOG if (folder / CATALOG).exists() else None)
    backbone = Backbone(graph, card.preprocessing, card.backbone, card.parameters)
    return Model(folder.resolve().name, card, backbone, classifier, catalog)


def _read_card(folder: Path) -> Card:
    try:
        values = json.loads((folder / CARD).read_bytes())
        version = values["format_version"]
        is_newer = version > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{CARD} is not JSON with a format_version ({error})") from error
    if is_newer:
        raise ModelError(
            f"The model in {folder} has format version {version}, and this Leaflens reads up to "
            f"version {FORMAT_VERSION}. Upgrade to a newer Leaflens to use it."
        )
    try:
        return Card.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{CARD}, {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error


def _read_checked(folder: Path, name: str, card: Card) -> bytes:
    content = (folder / name).read_bytes()
    if hashlib.sha256(content).hexdigest() != card.checksums.get(name):
        raise ValueError(f"{name} does not match its checksum")
    return content


def write_model(model: Model, folder: Path) -> None:
    """Write the model's own files into a folder from `staged_folder`."""
    (folder / GRAPH).write_bytes(model.backbone.graph)
    np.savez_compressed(folder / CLASSIFIER, allow_pickle=False, **model.classifier.to_arrays())
    checksums = {
        name: hashlib.sha256((folder / name).read_bytes()).hexdigest()
        for name in (GRAPH, CLASSIFIER)
    }
    write_card(model.card.model_copy(update={"graph": GRAPH, "checksums": checksums}), folder)


def write_card(card: Card, folder: Path) -> None:
    (folder / CARD).write_text(card.model_dump_json(indent=1) + "\n", encoding="utf-8")


def check_destination(folder: Path, overwrite: bool) -> None:
    """Refuse, before any long work, a place where a model should not be written."""
    if (folder / CARD).is_file():
        if not overwrite:
            raise UsageError(f"{folder} already holds a model. Add --overwrite to replace it.")
    elif folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise UsageError(f"{folder} exists and is not a model. Choose a new or empty folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(folder.parent, os.W_OK):
        raise UsageError(f"You may not write in {folder.parent}.")


@contextmanager
def staged_folder(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder` once it is complete."""
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new, old = Path(scratch) / "new", Path(scratch) / "old"
        new.mkdir()
        yield new
        check_destination(folder, overwrite)
        if folder.exists():
            _carry_over(folder, new)
            folder.rename(old)
        try:
            new.rename(folder)
        except BaseException:
            if old.exists():
                old.rename(folder)
            raise


def _carry_over(old: Path, new: Path) -> None:
    """Keep what the user has put beside the model's own files."""
    replaced = {file.name for file in new.iterdir()}
    shutil.copytree(
        old,
        new,
        symlinks=True,
        dirs_exist_ok=True,
        ignore=lambda parent, _names: replaced if Path(parent) == old else (),
    )
