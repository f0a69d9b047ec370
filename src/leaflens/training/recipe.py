"""A recipe: the small TOML file that says how to train."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from leaflens.errors import UsageError
from leaflens.imaging.preprocessing import Fit, Preprocessing, Segmentation
from leaflens.paths import StrPath

BUILT_IN = Path(__file__).parent / "recipes"
MEMORY_MB = 5

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Count = Annotated[int, Field(gt=0)]
Positive = Annotated[float, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Head(Section):
    hidden: list[Count] = []
    dropout: Rate = 0
    refit: bool = False
    taps: list[str] = []
    normalise: bool = False
    augmented_views: Annotated[int, Field(ge=0, le=100)] = 0
    drawn_non_leaves: Annotated[int, Field(ge=0, le=10_000)] = 400
    auxiliary: list[str] = []
    memory_mb: Annotated[float, Field(gt=0, le=1000)] = MEMORY_MB

    @model_validator(mode="after")
    def _is_refitted_if_changed(self) -> Self:
        for name in ("taps", "normalise", "augmented_views"):
            if getattr(self, name) and not self.refit:
                raise ValueError(f"{name} would have no effect without refit = true")
        return self


class Augmentation(Section):
    min_area: Annotated[float, Field(gt=0, le=1)] = 1
    max_area: Annotated[float, Field(ge=1, le=4)] = 1
    stretch: Annotated[float, Field(ge=1, le=3)] = 1
    flips: bool = False
    mirror: bool = False
    rotation: Annotated[float, Field(ge=0, le=180)] = 0
    light: Rate = 0
    brightness: Rate = 0
    contrast: Rate = 0
    white_balance: Rate = 0
    saturation: Rate = 0
    shade: Share = 0
    blur: Share = 0
    sharpen: Share = 0
    noise: Share = 0
    jpeg: Share = 0


class Teacher(Section):
    backbone: str | None = None
    model: str | None = None
    sources: list[str] = []
    label_share: Share = 0.5
    cell_weight: Annotated[float, Field(ge=0)] = 10
    embedding_weight: Annotated[float, Field(ge=0)] = 3

    @model_validator(mode="after")
    def _is_one_network(self) -> Self:
        if bool(self.backbone) == bool(self.model):
            raise ValueError("give either a backbone or a model")
        return self


class Stage(Section):
    epochs: Count
    frozen: Share = 0
    optimiser: Literal["adamw", "adam", "sgd"] = "adamw"
    learning_rate: Positive = 1e-4
    head_learning_rate: Positive | None = None
    layer_decay: Annotated[float, Field(gt=0, le=1)] = 1
    weight_decay: Rate = 0
    max_gradient: Positive | None = None
    schedule: Literal["cosine", "plateau", "constant"] = "cosine"
    patience: Count | None = None
    patch_drop: Rate = 0
    views: Count = 1


class Recipe(Section):
    description: str = ""
    backbone: str | None = None
    pretrained: bool = True
    plain_twin: str | None = None
    depth: Count | None = None
    size: Annotated[int, Field(ge=32, le=1024)] = 224
    fit: Fit = "squash"
    segmentation: Segmentation = "none"
    cut_to_leaf: bool = False
    even_light: bool = False
    closer_look: bool = False
    quantise: bool = True
    batch_size: Annotated[int, Field(ge=2)] = 16
    epoch_size: Count | None = None
    copies: Count = 1
    ddt: str | None = None
    drop_path: Rate = 0
    label_smoothing: Rate = 0
    keep_pretrained: Rate = 0
    balance_classes: Share = 0
    balance_sources: Share = 0
    source_weights: dict[str, Positive] = {}
    head: Head = Head()
    augmentation: Augmentation = Augmentation()
    teacher: Teacher | None = None
    stages: list[Stage] = []

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(
            self.size, self.fit, self.segmentation, self.cut_to_leaf, self.even_light
        )

    @property
    def roomy_preprocessing(self) -> Preprocessing:
        """A little larger than the input, so that an augmenting crop is no enlargement."""
        return replace(self.preprocessing, size=self.size * 8 // 7)

    @model_validator(mode="after")
    def _head_fits_the_backbone(self) -> Self:
        if self.keep_pretrained and not (self.head.refit and self.pretrained):
            raise ValueError("keep_pretrained needs pretrained weights and head.refit = true")
        return self

    @model_validator(mode="before")
    @classmethod
    def _settings_have_an_effect(cls, values: dict[str, Any]) -> dict[str, Any]:
        if not values:
            raise ValueError("the file is empty")
        if values.get("backbone") and not values.get("stages"):
            raise ValueError("a recipe that names a backbone needs at least one [[stages]] table")
        if not values.get("backbone") and (unused := values.keys() - {"description"}):
            raise ValueError(
                f"{', '.join(sorted(unused))} would have no effect without a backbone to "
                "fine-tune; start from the recipe 'finetune'"
            )
        return values


def built_in_names() -> list[str]:
    return sorted(file.stem for file in BUILT_IN.glob("*.toml"))


def recipe_file(name: StrPath) -> Path:
    if name in built_in_names():
        return BUILT_IN / f"{name}.toml"
    if not Path(name).is_file():
        known = ", ".join(built_in_names())
        raise UsageError(f"There is no recipe '{name}'. Give a TOML file or one of: {known}.")
    return Path(name)


def load_recipe(name: StrPath, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """Read a recipe. An override's key is a path like `stages.2.epochs` or `stages.*.epochs`."""
    values = _read(name)
    for key, value in (overrides or {}).items():
        try:
            _override(values, key.split("."), value)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise UsageError(f"The recipe has no setting {key}. Stages count from 1.") from error
    try:
        return Recipe.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(f"{_dotted(fault['loc'])}: {fault['msg']}" for fault in error.errors())
        raise UsageError(f"The recipe {name} is wrong. {faults}.") from error


def _read(name: StrPath) -> dict[str, Any]:
    """The file's values, over those of the built-in recipe that it names as its `base`."""
    try:
        values = tomllib.loads(recipe_file(name).read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"The recipe {name} is not valid TOML in UTF-8: {error}") from error
    if "base" not in values:
        return values
    if (base := values.pop("base")) not in built_in_names():
        known = ", ".join(built_in_names())
        raise UsageError(f"The recipe {name} is wrong. base must be one of: {known}.")
    merged = _read(base)
    for key, value in values.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    return merged


def _override(table: Any, path: list[str], value: Any) -> None:
    key, *rest = path
    if isinstance(table, list):
        numbered = {str(number): item for number, item in enumerate(table, 1)}
        for item in table if key == "*" else [numbered[key]]:
            _override(item, rest, value)
    elif rest:
        _override(table.setdefault(key, {}), rest, value)
    else:
        table[key] = value


def _dotted(path: tuple[int | str, ...]) -> str:
    return ".".join(str(part + 1 if isinstance(part, int) else part) for part in path) or "recipe"
