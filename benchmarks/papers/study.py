"""What the four studies share: train some recipes on one split, and print a table of them."""

import argparse
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from leaflens.datasets.split import Split
from leaflens.evaluation.metrics import share_of
from leaflens.evaluation.report import Report
from leaflens.evaluation.scoring import latency_ms
from leaflens.models.folder import load
from leaflens.training.recipe import load_recipe
from leaflens.training.run import Run, read_report

SEED = 0
COLUMNS = (
    *("Model", "Accuracy", "Precision", "Recall", "F1", "Specificity", "Parameters"),
    *("Best epoch", "CPU min", "ms a photo"),
)


@dataclass(frozen=True)
class Entry:
    name: str
    recipe: str
    overrides: dict = field(default_factory=dict)


def our_recipes(epoch_size: int | None = None) -> list[Entry]:
    shorter = {"epoch_size": epoch_size} if epoch_size else {}
    return [Entry("quick", "quick"), Entry("finetune", "finetune", shorter)]


@dataclass(frozen=True)
class Study:
    data: Path
    work: Path
    wanted: list[str]

    @classmethod
    def from_command_line(cls, description: str, name: str) -> "Study":
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path)
        parser.add_argument("rows", nargs="*", help="train only these")
        parser.add_argument("--work", type=Path, default=Path("build/papers"), help="for models")
        arguments = parser.parse_args()
        # Stored embeddings would make quick training look quicker than it is.
        os.environ["LEAFLENS_CACHE_MB"] = "0"
        for cells in (COLUMNS, ["---"] * len(COLUMNS)):
            print("|", " | ".join(cells), "|")
        return cls(arguments.data, arguments.work.resolve() / name, arguments.rows)

    def includes(self, name: str) -> bool:
        return not self.wanted or name in self.wanted

    def measure(self, entries: Iterable[Entry], split: Split) -> None:
        """A finished model is kept, so a study can be stopped and taken up again."""
        for entry in entries:
            if not self.includes(entry.name):
                continue
            recipe = load_recipe(entry.recipe, entry.overrides)
            run = Run(recipe, self.work / entry.name, SEED, overwrite=True)
            # Quick training cross-validates, so it learns from the validation photos too.
            whole = replace(split, train=split.train + split.validation, validation=[])
            own_split = split if recipe.backbone else whole
            clock = run.out / "cpu-minutes.txt"
            if not run.is_finished(own_split):
                run.check()
                started = time.process_time()
                run.execute(own_split)
                clock.write_text(f"{(time.process_time() - started) / 60:.1f}")
            # Taken afresh, so that a run on a quiet machine can time kept models.
            latency = latency_ms(load(run.out), split.test)
            print_row(entry.name, read_report(run.out), clock.read_text(), latency)


def print_row(name: str, report: Report, minutes: str, latency: float) -> None:
    means = (
        np.mean([getattr(each, score) or 0 for each in report.classes if each.photos])
        for score in ("precision", "recall", "f1", "specificity")
    )
    merits = [(each["validation_accuracy"], -each["validation_loss"]) for each in report.history]
    cells = (
        name,
        share_of(outcome.is_right for outcome in report.outcomes),
        *(f"{100 * mean:.1f}" for mean in means),
        f"{report.parameters / 1e6:.1f} M",
        f"{merits.index(max(merits)) + 1} of {len(merits)}" if merits else "",
        minutes,
        f"{latency:.0f}",
    )
    print("|", " | ".join(map(str, cells)), "|", flush=True)
