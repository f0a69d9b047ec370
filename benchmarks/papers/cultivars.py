"""Cultivars from 50 photos each: python benchmarks/papers/cultivars.py DATA"""

import statistics
from timeit import timeit

from study import SEED, Entry, Study, our_recipes

from leaflens.datasets.photos import LabelledPhoto
from leaflens.training.finetuning.embedder import Embedder
from leaflens.training.finetuning.export import export_graph
from leaflens.training.finetuning.network import Network
from leaflens.training.recipe import load_recipe
from leaflens.training.train import split_photos

ENTRIES = [
    Entry("resnet50", "cultivar-resnet50"),
    Entry("se-resnet50", "cultivar-se-resnet50", {"plain_twin": "resnet50.tv_in1k"}),
    Entry("se-resnext50", "cultivar-se-resnext50", {"plain_twin": "resnext50_32x4d.a1h_in1k"}),
    *our_recipes(),
    Entry("resnet101", "cultivar-resnet101"),
    Entry("se-resnet101", "cultivar-se-resnet101"),
    Entry("se-resnext101", "cultivar-se-resnext101"),
]


def print_latency(entry: Entry, photos: list[LabelledPhoto]) -> None:
    """From file to embedding, with GrabCut. Timing needs no trained weights."""
    recipe = load_recipe(entry.recipe, {"pretrained": False})
    backbone = export_graph(Embedder(Network(recipe, 2), []), recipe)
    seconds = [timeit(lambda p=photo: backbone.features(p.content()), number=1) for photo in photos]
    size = backbone.parameters / 1e6
    print(f"{entry.name}: {size:.1f} M parameters, {1000 * statistics.median(seconds):.0f} ms")


if __name__ == "__main__":
    study = Study.from_command_line(__doc__, "cultivars")
    # Of each class's 100 photos, 40 train and 10 validate: the paper's 50, split 8:2.
    # The other 50 are the test, which is five times the size of the paper's.
    split = split_photos(study.data / "grapevine-cultivars", SEED, 0.1, 0.5)
    if study.includes("latency"):
        for entry in ENTRIES:
            if entry.recipe.startswith("cultivar-"):
                print_latency(entry, split.test[::10])
    study.measure(ENTRIES, split)
