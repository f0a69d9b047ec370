"""Fine-tuning from end to end: train, export, check the export, calibrate."""

import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from leaflens.datasets.photos import LabelledPhoto
from leaflens.datasets.split import Split
from leaflens.errors import DataError, ModelError
from leaflens.evaluation.history import Epoch
from leaflens.models.backbone import Backbone, Floats
from leaflens.models.card import Credit
from leaflens.progress import say
from leaflens.torchrun import leave_to_the_leader
from leaflens.training.finetuning.device import reusing_memory
from leaflens.training.finetuning.embedder import Embedder
from leaflens.training.finetuning.engine import Engine
from leaflens.training.finetuning.export import export_graph, quantise_graph
from leaflens.training.finetuning.feed import Feed
from leaflens.training.finetuning.lessons import prepare_lessons
from leaflens.training.finetuning.network import Network
from leaflens.training.finetuning.objective import Objective
from leaflens.training.finetuning.team import Team
from leaflens.training.finetuning.trunk import credit_for
from leaflens.training.opinions import Opinions, soft_targets
from leaflens.training.recipe import Recipe
from leaflens.training.refit import fit_last_layer, fit_on_backbone
from leaflens.training.trained import Trained, embed_all
from leaflens.training.views import embed_views

MAX_EXPORT_ERROR = 0.01
MAX_QUANTISATION_LOSS = 0.005
_CHECKED_PHOTOS = 32


@dataclass(frozen=True)
class Tuned:
    backbone: Backbone
    head: tuple[Floats, Floats]
    validation_embeddings: Floats
    history: list[Epoch]
    notes: list[str]
    credits: list[Credit]
    opinions: Opinions
    training_embeddings: Floats | None
    """Known already if the backbone stayed frozen and the head is kept."""


def train_finetuned(recipe: Recipe, split: Split, seed: int, folder: Path) -> Trained:
    tuned = tune_backbone(recipe, split, seed, folder)
    if (embeddings := tuned.training_embeddings) is None:
        embeddings = embed_all(split.train, tuned.backbone)
    head = None if recipe.head.refit else tuned.head
    views = embed_views(split.train, tuned.backbone, recipe, seed)
    rows = embeddings, tuned.validation_embeddings
    trained = fit_on_backbone(tuned.backbone, recipe, split, *rows, tuned.opinions, head, views)
    trained.history, trained.notes, trained.credits = tuned.history, tuned.notes, tuned.credits
    return trained


def tune_backbone(recipe: Recipe, split: Split, seed: int, folder: Path) -> Tuned:
    labels = sorted({photo.label for photo in split.train})
    if not any(photo.label in labels for photo in split.validation):
        raise DataError("There are too few photos to spare some for validation. Add more.")
    folder.mkdir(parents=True, exist_ok=True)
    team = Team()
    with team.joined(recipe.batch_size), reusing_memory():
        with team.leader_first():
            torch.manual_seed(seed)
            network = Network(recipe, len(labels))
            feed = Feed(recipe, split, labels, folder, seed)
            lessons = prepare_lessons(split, feed, folder)
        pretrained = copy.deepcopy(network.trunk.state_dict())
        opinions = lessons.opinions if lessons else {}
        targets = soft_targets(split.train, labels, opinions, recipe.label_smoothing)
        engine = Engine(Objective(network, recipe, targets, lessons), feed, folder, team)
        history, known = engine.run(), None
        if not recipe.head.refit and all(stage.frozen == 1 for stage in recipe.stages):
            views, _ = engine.frozen_features(1)
            known = network.neck(views[0, : feed.photo_count]).detach().numpy()
    leave_to_the_leader()
    network.blend_with(pretrained, recipe.keep_pretrained)

    say("Exporting to ONNX.")
    # Taps are an extra, so a recipe stays usable when --backbone names another network.
    layers = dict(network.trunk.named_modules())
    notes = [
        f"{recipe.backbone} has no layer {tap}, so that tap is left out."
        for tap in recipe.head.taps
        if tap not in layers
    ]
    taps = [tap for tap in recipe.head.taps if tap in layers]
    embedder = Embedder(network, taps, recipe.head.normalise)
    backbone = export_graph(embedder, recipe)
    embeddings = embed_all(split.validation, backbone)
    check_export(embedder, recipe, split.validation, embeddings)
    weights, bias = (each.detach().numpy() for each in network.classifier.parameters())
    # Quantising is judged by a last layer, and the network's own does not fit these embeddings.
    if recipe.quantise and recipe.head.normalise:
        refitted = fit_last_layer(recipe, split.train, embed_all(split.train, backbone), opinions)
        weights, bias = refitted.weights, refitted.bias

    def accuracy(found: Floats) -> float:
        answers = np.array(labels)[(found[:, -weights.shape[1] :] @ weights.T + bias).argmax(1)]
        return float(np.mean(answers == [photo.label for photo in split.validation]))

    small = quantise_graph(backbone, folder) if recipe.quantise else backbone
    if len(small.graph) < 0.9 * len(backbone.graph):
        small_embeddings = embed_all(split.validation, small)
        before, after = accuracy(embeddings), accuracy(small_embeddings)
        if worth_it := before - after <= MAX_QUANTISATION_LOSS:
            backbone, embeddings = small, small_embeddings
        notes.append(
            f"Validation accuracy is {before:.1%} with 32-bit weights and {after:.1%} with "
            f"quantised ones, so the model has {'quantised' if worth_it else '32-bit'} weights."
        )
    credits = [credit_for(network.trunk)] if recipe.pretrained else []
    credits += [each for each in lessons.credits if each not in credits] if lessons else []
    return Tuned(backbone, (weights, bias), embeddings, history, notes, credits, opinions, known)


def check_export(
    embedder: Embedder, recipe: Recipe, photos: list[LabelledPhoto], exported: Floats
) -> None:
    """Compare what the prediction path made of validation photos with what PyTorch makes."""
    rows = range(0, len(photos), max(len(photos) // _CHECKED_PHOTOS, 1))
    for row in rows:
        with torch.no_grad():
            pixels = torch.tensor(recipe.preprocessing.pixels(photos[row].content()))
            expected = embedder(pixels[None])[0][0].numpy()
        gap = np.linalg.norm(exported[row] - expected)
        if not gap <= MAX_EXPORT_ERROR * np.linalg.norm(expected):
            raise ModelError(
                f"The ONNX export of {recipe.backbone} does not match PyTorch on "
                f"{photos[row].name}. Try another backbone."
            )
