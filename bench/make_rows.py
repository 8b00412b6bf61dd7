"""A CSV file of products with unique keys and short descriptions. The seed decides only their order."""

import csv
import random
from dataclasses import astuple, replace
from pathlib import Path

from make_shop import Prose, make_product
from sink import COLUMNS


def write_rows(path: Path, count: int, seed: int) -> None:
    prose = Prose(random.Random(1))
    pool = [astuple(replace(make_product(n, prose), description=prose.words(14)))[1:] for n in range(10_000)]
    keys = list(range(count))
    random.Random(seed).shuffle(keys)
    with path.open("w", encoding="utf-8", newline="") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(COLUMNS)
        out.writerows((f"SKU-{key:07d}", *pool[key % len(pool)]) for key in keys)
