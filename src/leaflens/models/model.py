"""A loaded model: photos in, results out."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from PIL import Image

from leaflens.catalog import Catalog, split_label
from leaflens.errors import PhotoError, UsageError
from leaflens.imaging.loader import PhotoSource, load_photo
from leaflens.models.backbone import Backbone, Features
from leaflens.models.card import Card
from leaflens.models.classifier import Classifier, Evidence
from leaflens.models.closer_look import middle_of, wants_closer_look
from leaflens.models.decision import decide
from leaflens.models.heatmap import draw_heatmap, heat_of_cells
from leaflens.models.reasons import explain
from leaflens.models.result import Prediction, Result


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Safe to share between threads."""

    name: str
    card: Card
    backbone: Backbone
    classifier: Classifier
    catalog: Catalog

    def __repr__(self) -> str:
        return f"<Model {self.name}: {len(self.labels)} classes>"

    @property
    def labels(self) -> list[str]:
        return list(self.classifier.labels)

    @cached_property
    def crops(self) -> dict[str, list[str]]:
        """Each crop's labels. Plain classes, such as cultivars, have no crop."""
        crops: dict[str, list[str]] = {}
        for label in self.labels:
            if crop := split_label(label)[0]:
                crops.setdefault(crop, []).append(label)
        return crops

    @cached_property
    def fingerprint(self) -> str:
        """Tells this model from any other, whatever their names."""
        # Scans store it, so a model of format 1 is told by the fields that format 1 has.
        steps: Any = True if self.card.preprocessing.finds_leaf else {"size", "fit"}
        parts = {"checksums": True, "calibration": True, "preprocessing": steps}
        parts |= {"closer_look": True} if self.card.closer_look else {}
        unused = {"max_non_leaf_score"} if self.classifier.non_leaf_weights is None else set()
        essence = self.card.model_dump_json(
            include=parts, exclude={"calibration": unused}, exclude_none=True
        )
        return hashlib.sha256(essence.encode()).hexdigest()[:12]

    def resolve_crop(self, text: str) -> str:
        if crop := self.catalog.find_crop(text, self.crops):
            return crop
        known = f"It knows: {', '.join(self.crops)}." if self.crops else "Its classes name no crop."
        raise UsageError(f"The model {self.name} does not know the crop '{text}'. {known}")

    def predict(self, photo: PhotoSource, crop: str | None = None, top: int = 3) -> Result:
        """Diagnose a path, bytes, a PIL image or an RGB array. A bad file is an `error` result."""
        return self.predict_plant([photo], crop, top)

    def predict_plant(
        self, photos: Sequence[PhotoSource], crop: str | None = None, top: int = 3
    ) -> Result:
        """Give one answer for several photos of one plant."""
        if isinstance(photos, str | bytes) or len(photos) == 0:
            raise UsageError("Give a list of one or more photos.")
        crop = self.check_question(crop, top)
        paths = [os.fspath(photo) for photo in photos if isinstance(photo, str | os.PathLike)]
        path = "; ".join(paths) or None
        evidence = []
        for number, photo in enumerate(photos, 1):
            try:
                evidence.append(self.examine(photo))
            except PhotoError as error:
                which = f"Photo {number}: " if len(photos) > 1 else ""
                return Result.unreadable(path, f"{which}{error}")
        return self.answer(path, evidence, crop, top)

    def check_question(self, crop: str | None, top: int) -> str | None:
        """Return the crop as the labels spell it, or raise `UsageError`."""
        if top < 1:
            raise UsageError("top must be at least 1.")
        return self.resolve_crop(crop) if crop else None

    def examine(self, photo: PhotoSource) -> Evidence:
        image = self.card.preprocessing.load(photo)
        return self._weigh(image, self.backbone.features(image))

    def _weigh(self, photo: PhotoSource, features: Features) -> Evidence:
        return self.reconsider(photo, self.classifier.examine(features.embedding[None])[0])

    def reconsider(self, photo: PhotoSource, first: Evidence) -> Evidence:
        """Add a closer look if one is due. How familiar the photo is stays as first found."""
        if not wants_closer_look(self.card, first):
            return first
        closer = self.backbone.features(middle_of(self.card.preprocessing.load(photo)))
        [second] = self.classifier.examine(closer.embedding[None])
        return replace(first, logits=(first.logits + second.logits) / 2)

    def answer(
        self, path: str | None, evidence: Sequence[Evidence], crop: str | None, top: int
    ) -> Result:
        decision = decide(evidence, self.labels, self.card.calibration, crop)
        predictions = [
            Prediction(label, self.catalog.name(label), round(probability, 4))
            for label, probability in decision.ranking[:top]
        ]
        reason = explain(decision, self.catalog, crop)
        return Result(
            path, decision.status, reason, predictions, decision.reason_code, decision.crop
        )

    def heatmap(
        self, photo: PhotoSource, label: str | None = None, max_side: int = 1024
    ) -> Image.Image:
        """The photo, coloured where it speaks for the label, which is the best one by default."""
        if label and label not in self.labels:
            raise UsageError(f"The model {self.name} has no class '{label}'.")
        features = self.backbone.features(photo)
        label = label or self.labels[self._weigh(photo, features).logits.argmax()]
        picture = load_photo(photo, max_side * 2 // 3)
        picture.thumbnail((max_side, max_side))
        heat = heat_of_cells(features.cells, self.classifier, label)
        return draw_heatmap(picture, heat, self.card.preprocessing.view(photo))
