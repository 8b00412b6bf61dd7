"""hand_reparse.py RAW_FILE: parse the pages that hand_shop.py kept, in one process a core, and upsert."""

import os
import sys
from collections.abc import Iterator
from multiprocessing import get_context

import zstandard

from hand_shop import product
from sink import Item, Sink


def frames(path: str) -> Iterator[bytes]:
    with open(path, "rb") as raw:
        while size := raw.read(4):
            yield raw.read(int.from_bytes(size, "big"))


def parse(frame: bytes) -> Item | None:
    body = zstandard.decompress(frame)
    return product(body) if b'<article class="product"' in body else None


if __name__ == "__main__":
    # Forked workers need not import anything again.
    with get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        sink = Sink()
        for item in filter(None, pool.imap_unordered(parse, frames(sys.argv[1]), 100)):
            sink.add(item)
        sink.flush()
