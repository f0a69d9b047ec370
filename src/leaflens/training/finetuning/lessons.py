"""What a teacher makes of the training photos. It looks at each one once, before training."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leaflens.datasets.split import Split
from leaflens.errors import UsageError
from leaflens.models.backbone import Features, Floats
from leaflens.models.card import Credit
from leaflens.models.folder import load
from leaflens.parallel import map_ahead
from leaflens.training.balancing import source_names
from leaflens.training.finetuning.describing import describe_all, pretrained_network
from leaflens.training.finetuning.feed import Feed
from leaflens.training.finetuning.stored import stored_rows
from leaflens.training.finetuning.trunk import credit_for
from leaflens.training.opinions import Opinions, form_opinions


@dataclass(frozen=True)
class Lessons:
    photos: NDArray[np.intp]
    """The training photos that the teacher has seen, in rising order."""
    embeddings: Floats
    cells: Floats
    opinions: Opinions
    credits: list[Credit]


def prepare_lessons(split: Split, feed: Feed, folder: Path) -> Lessons | None:
    if not (teacher := feed.recipe.teacher):
        return None
    names = source_names(split.train, teacher.sources)
    wanted = teacher.sources or names.values()
    rows = np.flatnonzero([names[photo.source] in wanted for photo in split.train])
    photos = [split.train[row] for row in rows]
    if teacher.model:
        model = load(teacher.model)
        if model.card.preprocessing.finds_leaf or model.card.preprocessing.fit != feed.recipe.fit:
            raise UsageError(
                f"A teacher must frame photos as the recipe does, and {model.name} does not. "
                "It needs the same fit, and no step that looks for the leaf."
            )
        credits = model.card.credits
        features = map_ahead(lambda photo: model.backbone.features(photo.content()), photos)
    else:
        network = pretrained_network(str(teacher.backbone), feed.recipe.size)
        pictures = map(feed.plain, rows.tolist())
        credits, features = [credit_for(network.trunk)], describe_all(network, pictures)
    seen = stored_rows(folder / "lessons.npy", lambda: _records(features), len(rows), "Teacher")
    embeddings = np.array(seen["embedding"], np.float32)
    opinions = form_opinions(photos, embeddings, split.family, teacher.label_share)
    return Lessons(rows, embeddings, seen["cells"], opinions, credits)


def _records(features: Iterator[Features]) -> Iterator[NDArray[np.void]]:
    for each in features:
        fields = [(name, np.float16, values.shape) for name, values in vars(each).items()]
        yield np.array((each.embedding, each.cells), fields)
