"""From a trained network to a model folder, and from there into the package."""

import shutil
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from networks import SEED, Learnt

from leaflens.datasets.photos import LabelledPhoto
from leaflens.datasets.split import Split
from leaflens.models import folder as models
from leaflens.models.backbone import Floats
from leaflens.models.card import Credit
from leaflens.training.finetuning.export import export_graph, quantise_graph
from leaflens.training.opinions import Opinions
from leaflens.training.refit import fit_last_layer, fit_on_backbone
from leaflens.training.run import Run
from leaflens.training.trained import Trained, embed_all
from leaflens.training.views import embed_views


class Exported:
    """A quantised backbone, on which models can be fitted to any part of the `whole` split."""

    def __init__(self, learnt: Learnt, whole: Split, opinions: Opinions, work: Path) -> None:
        self.recipe, self.history, self.opinions = learnt.recipe, learnt.history, opinions
        self.backbone = quantise_graph(export_graph(learnt.embedder, self.recipe), work)
        self._photos = whole.train + whole.validation

    @cached_property
    def _embedded(self) -> tuple[Floats, Floats]:
        views = embed_views(self._photos, self.backbone, self.recipe, SEED)
        assert views is not None
        return embed_all(self._photos, self.backbone), views

    def _rows(self, photos: list[LabelledPhoto]) -> tuple[Floats, Floats]:
        places = {photo.name: place for place, photo in enumerate(self._photos)}
        rows = [places[photo.name] for photo in photos]
        embeddings, views = self._embedded
        return embeddings[rows], views[rows]

    def fit(self, split: Split) -> Trained:
        embeddings, views = self._rows(split.train)
        rows = embeddings, self._rows(split.validation)[0]
        return fit_on_backbone(self.backbone, self.recipe, split, *rows, self.opinions, views=views)

    def save(self, split: Split, credits: list[Credit], out: Path) -> None:
        trained = self.fit(split)
        # The thresholds are set, so the last layer may now learn from the validation photos too.
        photos = split.train + split.validation
        embeddings, views = self._rows(photos)
        trained.classifier = fit_last_layer(self.recipe, photos, embeddings, self.opinions, views)
        trained.photo_counts = Counter(photo.label for photo in photos)
        trained.history, trained.credits = self.history, credits
        seconds = sum(epoch["seconds"] for epoch in self.history)
        run = Run(self.recipe, out, SEED, overwrite=True)
        run.save(trained, replace(split, train=photos, validation=[]), seconds)


def ship(built: Path, description: str, shares_graph: bool = False) -> None:
    """Copy a model into the package, without its report, which holds photos."""
    target = models.SHIPPED / built.name
    target.mkdir(parents=True, exist_ok=True)
    card = models.load(built).card
    card.description = description
    shutil.copy(built / models.CLASSIFIER, target)
    if not shares_graph:
        shutil.copy(built / models.GRAPH, target)
    else:
        card.graph = f"../{models.DEFAULT_MODEL}/{models.GRAPH}"
        card.checksums[card.graph] = card.checksums.pop(models.GRAPH)
    models.write_card(card, target)
