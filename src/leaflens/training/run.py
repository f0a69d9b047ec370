"""One training run on a given split: train, score, and save the model with its report."""

import hashlib
import json
import shutil
import time
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import leaflens
from leaflens.catalog import Catalog
from leaflens.datasets.split import Split
from leaflens.errors import DataError, UsageError
from leaflens.evaluation.html import write_report
from leaflens.evaluation.report import Report
from leaflens.evaluation.scoring import examine_photos, reconsider_all, score
from leaflens.models.card import Card
from leaflens.models.folder import (
    CARD,
    CATALOG,
    check_destination,
    load,
    locate,
    staged_folder,
    write_model,
)
from leaflens.models.model import Model
from leaflens.progress import say
from leaflens.torchrun import leave_to_the_leader
from leaflens.training.extend import train_extended
from leaflens.training.quick import train_quick
from leaflens.training.recipe import Recipe
from leaflens.training.trained import Trained

_HEADLINE = {"method", "photos", "accuracy", "accuracy_interval", "top3_accuracy", "sources"}


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    out: Path
    seed: int = 0
    overwrite: bool = False
    base: Model | None = None
    catalog: Path | None = None

    def check(self) -> None:
        """Find what would stop the run before any long work starts."""
        if self.recipe.backbone and self.base:
            raise UsageError("--extend keeps the model's backbone, so it takes no --recipe.")
        if self.recipe.backbone and not all(map(find_spec, ("torch", "timm", "onnxscript"))):
            raise UsageError(
                "Fine-tuning needs PyTorch, from the [train] extra. "
                'In the Leaflens folder, run: pip install ".[train]"'
            )
        if self.recipe.teacher and self.recipe.teacher.model:
            locate(self.recipe.teacher.model)
        Catalog(self.catalog)
        check_destination(self.out, self.overwrite)

    def key(self, split: Split) -> str:
        """The same only for the same recipe, seed, photos and labels, on the same sides."""
        parts = [
            ([photo.label for photo in part], split.digests_of(part).tolist())
            for part in (split.train, split.validation, split.test)
        ]
        if self.recipe.teacher and self.recipe.teacher.model:
            parts.append(([load(self.recipe.teacher.model).fingerprint], []))
        essence = ascii((self.recipe.model_dump_json(), self.seed, parts))
        return hashlib.sha256(essence.encode()).hexdigest()[:16]

    def is_finished(self, split: Split) -> bool:
        has_model = (self.out / CARD).exists()
        return has_model and load(self.out).card.training.get("key") == self.key(split)

    def execute(self, split: Split) -> Report:
        labels = {photo.label for photo in split.train}
        if len(labels) < (1 if self.base else 2):
            raise DataError(
                "Training needs photos of two classes or more, one folder for each, "
                f"and found only: {', '.join(labels) or 'none'}."
            )
        if not self.recipe.backbone:
            leave_to_the_leader()
        started, work = time.monotonic(), self.out.with_name(f".{self.out.name}.training")
        if self.base:
            trained = train_extended(self.base, split)
        elif self.recipe.backbone:
            from leaflens.training.finetuning.pipeline import train_finetuned

            trained = train_finetuned(self.recipe, split, self.seed, work / self.key(split))
        else:
            trained = train_quick(split)
        # After a resume, the epochs alone may have taken longer than this process has run.
        seconds = max(time.monotonic() - started, sum(each["seconds"] for each in trained.history))
        report = self.save(trained, split, seconds)
        shutil.rmtree(work, ignore_errors=True)
        return report

    def save(self, trained: Trained, split: Split, seconds: float) -> Report:
        model = self._assemble(trained, split)
        photos, evidence, method = trained.held_out, trained.evidence, trained.method
        if split.test or (split.validation and photos is not split.validation):
            photos, evidence, _ = examine_photos(model, split.test or split.validation)
            part = "test" if split.test else "validation"
            method = f"The {part} photos, which had no part in training or calibration"
        elif photos is split.validation:
            evidence = reconsider_all(model, photos, evidence)
        report = score(model, photos, evidence, method)
        for note in (*trained.notes, *report.notes):
            say(note)
        report.notes += split.notes + trained.notes
        report.skipped = split.skipped + split.dropped
        report.history, report.changes = trained.history, trained.changes
        report.training_seconds = seconds
        model.card.scores = report.model_dump(mode="json", include=_HEADLINE)
        with staged_folder(self.out, self.overwrite) as folder:
            write_model(model, folder)
            write_report(report, model, photos, folder / "report.html")
            sides = {**split.to_dict(), "folds": trained.folds}
            (folder / "split.json").write_text(
                json.dumps(sides, ensure_ascii=False, indent=1), "utf-8"
            )
            if self.catalog:
                shutil.copyfile(self.catalog, folder / CATALOG)
        return report

    def _assemble(self, trained: Trained, split: Split) -> Model:
        backbone, classifier = trained.backbone, trained.classifier
        trained_on = np.union1d(classifier.trained_on, split.digests_of(split.train))
        card = Card(
            labels=list(classifier.labels),
            photo_counts=dict(sorted(trained.photo_counts.items())),
            preprocessing=backbone.preprocessing,
            calibration=trained.calibration,
            closer_look=(self.base.card if self.base else self.recipe).closer_look,
            backbone=backbone.name,
            parameters=backbone.parameters,
            credits=trained.credits,
            training={
                "leaflens": leaflens.__version__,
                "recipe": self.recipe.model_dump(exclude_unset=True),
                "seed": self.seed,
                "key": self.key(split),
                "extends": self.base and f"{self.base.name} {self.base.fingerprint}",
                "history": trained.history,
            },
        )
        classifier = replace(classifier, trained_on=trained_on)
        return Model(self.out.name, card, backbone, classifier, Catalog(self.catalog))


def read_report(model_folder: Path) -> Report:
    return Report.model_validate_json((model_folder.expanduser() / "report.json").read_bytes())
