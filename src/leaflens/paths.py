"""Paths as callers give them."""

import os
from collections.abc import Iterable
from typing import TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]


def one_or_many(paths: StrPath | Iterable[StrPath]) -> Iterable[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths
