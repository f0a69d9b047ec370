"""From a photo file to an answer, each contender's way: contenders.py NAME

It reads paths, one a line, and prints the seconds that each took: a photo, or a whole folder.
"""

import sys
import time
from pathlib import Path

YOLO_MODEL = "yolo26n-cls.yaml"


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


if __name__ == "__main__":
    contenders = (crops, lite, torn, floor, papers, ultralytics)
    # What the libraries print must not pass for a time.
    times, sys.stdout = sys.stdout, sys.stderr
    one, many = {each.__name__: each for each in contenders}[sys.argv[1]]()
    for path in map(str.strip, sys.stdin):
        is_folder, started = Path(path).is_dir(), time.perf_counter()
        _ = sum(1 for _ in many(path)) if is_folder else one(path)
        print(time.perf_counter() - started, file=times, flush=True)
