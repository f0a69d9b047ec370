"""From a photo file to an answer, each contender's way: contenders.py NAME one|all FOLDER...

It prints, for each folder, the seconds that a photo took: the median when they come one by one,
and the mean when the contender is handed the whole folder.
"""

import statistics
import sys
import time
from pathlib import Path

YOLO_MODEL = "yolo26n-cls.yaml"
WARM_UP = 5


def crops(name="crops"):
    import leaflens

    model = leaflens.load(name)
    return model.predict, lambda folder: leaflens.predict_files(folder, model)


def lite():
    return crops("crops-lite")


def torn():
    """The worst case: every photo gets the closer look."""
    from leaflens.models import closer_look

    closer_look.TORN_PROBABILITY = 2
    return crops()


def floor():
    """Decoding and the bare network: no resizing, no refusal and no result."""
    import numpy as np
    from PIL import Image

    import leaflens

    session = leaflens.load("crops").backbone._all_cores
    pixels = np.random.default_rng(0).integers(256, size=(1, 224, 224, 3), dtype=np.uint8)

    def run(file):
        image = Image.open(file)
        image.draft(None, (224, 224))
        image.load()
        return session.run(["embedding"], {"pixels": pixels})

    return run, None


def papers():
    import timm
    import torch
    from PIL import Image

    network = timm.create_model("seresnext101_32x4d", num_classes=40).eval()
    transform = timm.data.create_transform(224)

    @torch.inference_mode()
    def run(file):
        return network(transform(Image.open(file).convert("RGB"))[None]).softmax(1).topk(3)

    return run, None


def ultralytics():
    from ultralytics import YOLO

    model, options = YOLO(YOLO_MODEL), {"imgsz": 224, "verbose": False}
    return (
        lambda file: model(file, **options)[0].probs.top5,
        lambda folder: (each.probs.top5 for each in model(folder, stream=True, **options)),
    )


def seconds(work, argument):
    started = time.perf_counter()
    work(argument)
    return time.perf_counter() - started


if __name__ == "__main__":
    name, mode, *folders = sys.argv[1:]
    contenders = (crops, lite, torn, floor, papers, ultralytics)
    one, many = {each.__name__: each for each in contenders}[name]()
    figures = []
    for folder in folders:
        files = sorted(map(str, Path(folder).iterdir()))
        if mode == "one":
            figures.append(statistics.median([seconds(one, file) for file in files][WARM_UP:]))
        else:
            figures.append(seconds(lambda each: sum(1 for _ in many(each)), folder) / len(files))
    print(*figures)
