"""Results as JSON Lines or CSV, one row at a time."""

import csv
import json
from collections.abc import Iterable
from typing import TextIO

from leaflens.models.result import Result
from leaflens.spreadsheet import as_text


def write_jsonl(results: Iterable[Result], stream: TextIO) -> None:
    for result in results:
        print(json.dumps(result.to_dict(), ensure_ascii=False), file=stream, flush=True)


def write_csv(results: Iterable[Result], stream: TextIO, top: int) -> None:
    header = ["path", "status", "reason"]
    for rank in range(1, top + 1):
        suffix = f"_{rank}" if rank > 1 else ""
        header += [f"label{suffix}", f"name{suffix}", f"probability{suffix}"]
    writer = csv.writer(stream)
    writer.writerow(header)
    for result in results:
        row = [result.path or "", result.status, result.reason or ""]
        for prediction in result.predictions:
            row += [prediction.label, prediction.name, f"{prediction.probability:.4f}"]
        writer.writerow([*map(as_text, row), *[""] * (len(header) - len(row))])
        stream.flush()
