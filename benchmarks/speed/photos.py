"""Photo files that no contender has seen, made from a few originals."""

import io
import shutil
from itertools import cycle, islice
from pathlib import Path

from PIL import Image

CAMERA, SMALL = (4000, 3000), (256, 256)


def write_photos(originals: Path, size: tuple[int, int], count: int, folder: Path) -> Path:
    """Each file differs from all others, so no cache can help."""
    encoded = []
    for file in sorted(originals.glob("**/*.jpg"))[:count]:
        image, content = Image.open(file).convert("RGB"), io.BytesIO()
        upright = size if image.width >= image.height else size[::-1]
        image.resize(upright).save(content, "JPEG", quality=90)
        encoded.append(content.getvalue())
    folder.mkdir()
    for number, content in enumerate(islice(cycle(encoded), count)):
        # Decoders stop at the end marker.
        (folder / f"{number}.jpg").write_bytes(content + f"{folder.name} {number}".encode())
    return folder


def copy_classes(classes: Path, count: int, folder: Path) -> Path:
    """The first `count` photos of each class."""
    for each in classes.iterdir():
        (folder / each.name).mkdir(parents=True)
        for file in sorted(each.iterdir())[:count]:
            shutil.copy(file, folder / each.name)
    return folder
