"""EfficientNet-B4 with and without DDT: python benchmarks/papers/ddt.py DATA

It trains on lab and field photos together, and validates and tests on field photos alone.
"""

from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from study import SEED, Entry, Study, our_recipes

from leaflens.datasets.photos import LabelledPhoto
from leaflens.training.train import split_photos

LAB_PHOTOS_A_CLASS = 20
SCHEDULE = {
    "size": 224,
    "epoch_size": 1024,
    "stages.1.frozen": 0.5,
    "stages.1.epochs": 16,
    "stages.1.patience": 4,
}
FROZEN = {"size": 224, "epoch_size": None, "stages.1.frozen": 1, "stages.1.epochs": 30}
ENTRIES = [
    Entry("efficientnet-b4-ddt", "efficientnet-b4-ddt", SCHEDULE),
    Entry("efficientnet-b4", "efficientnet-b4", SCHEDULE),
    *our_recipes(epoch_size=640),
    *(
        Entry(f"{name}-frozen", "efficientnet-b4", FROZEN | {"backbone": f"{name}.tv_in1k"})
        for name in ("resnet50", "inception_v3", "vgg16")
    ),
]


def spread_sample(photos: list[LabelledPhoto]) -> list[LabelledPhoto]:
    """Even steps through each class, since neighbouring files show the same leaf."""
    sample = []
    for _, group in groupby(sorted(photos, key=attrgetter("label", "name")), attrgetter("label")):
        own = list(group)
        sample += own[:: max(len(own) // LAB_PHOTOS_A_CLASS, 1)][:LAB_PHOTOS_A_CLASS]
    return sample


if __name__ == "__main__":
    study = Study.from_command_line(__doc__, "ddt")
    split = split_photos([study.data / "plantvillage", study.data / "plantdoc"], SEED, 0.1, 0)
    field = split.only(lambda photo: photo.source.endswith("plantdoc"))
    lab = split.only(lambda photo: photo.source.endswith("plantvillage"))
    study.measure(ENTRIES, replace(field, train=field.train + spread_sample(lab.train)))
