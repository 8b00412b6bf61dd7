"""The rows of peers.py that extract from real pages on one core.

Each side counts its best of five. creel is timed as a whole command, and a peer for its extraction alone, so the
comparison leans its way.
"""

import gzip
import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from extractors import ATTRIBUTES, PASSES, TEXTS, Values
from harness import CREEL, HERE, Bench, Cost, measure
from scoreboard import Race

REAL_PAGES = Path(os.environ.get("CREEL_CORPORA", HERE.parent.parent / "shared/corpora")) / "real-pages"
# The peers read a few pages differently from each other. More than this share means that one is broken.
MOST_DIFFERING = 0.01

# What one page gave for each selector.
Found = dict[str, str]


def real_pages() -> list[Path]:
    if found := sorted(REAL_PAGES.rglob("*.html.gz")):
        return found
    raise SystemExit(f"{REAL_PAGES} has no pages; set CREEL_CORPORA to the folder of the corpora")


def comparable(values: Values) -> Found:
    """Without whitespace or the bounds between matches: creel collapses the one, and Frostwork gives text nodes."""
    return {name: "".join("".join(filter(None, matches or ())).split()) for name, matches in values.items()}


def as_browser_reads(body: bytes) -> Found:
    """By Lexbor, with creel's rules: <noscript> holds no elements, and text leaves out what is not shown."""
    # Lexbor parses as with scripts off. With them on, <noscript> is read exactly as <noframes> is.
    tree = LexborHTMLParser(re.sub(rb"(?i)<(/?)noscript", rb"<\1noframes", body))
    attributes = {name: [node.attrs.get(a) for node in tree.css(css)] for name, (css, a) in ATTRIBUTES.items()}
    scripts = [node.text() for node in tree.css(TEXTS["scripts"])]
    tree.strip_tags(["script", "style", "noframes", "iframe"])
    texts = {name: [node.text() for node in tree.css(css)] for name, css in TEXTS.items()}
    return comparable({**texts, "scripts": scripts, **attributes})


def pinned(command: Sequence[str | Path], output: Path) -> tuple[Cost, list[str]]:
    cost = measure(["taskset", "--cpu-list", str(max(os.sched_getaffinity(0))), *command], {}, output)
    return cost, output.read_bytes().decode().rstrip("\n").split("\n")


def creel(folder: Path, pages: Sequence[Path]) -> tuple[Cost, list[Found]]:
    command: list[str | Path] = [CREEL, "-q", "-C", folder, "--json", "try", "shop", *pages]
    cost, lines = min((pinned(command, folder / "found") for _ in range(PASSES)), key=lambda run: run[0].seconds)
    readings = [json.loads(line) for line in lines]
    for reading in readings:
        if reading["verdict"] != "ok" or reading["rejects"]:
            raise SystemExit(f"creel gave no row for {reading['input']}: {reading['reason'] or reading['rejects']}")
    return cost, [comparable(reading["rows"]["found"][0]) for reading in readings]


def peer(name: str, folder: Path, pages: Sequence[Path]) -> tuple[Cost, list[Found]]:
    cost, (seconds, *lines) = pinned([sys.executable, HERE / "extractors.py", name, *pages], folder / "found")
    return replace(cost, seconds=float(seconds)), [comparable(json.loads(line)) for line in lines]


def check(pages: Sequence[Path], ours: list[Found], selectolax: list[Found], frostwork: list[Found]) -> None:
    """Real pages come with no answers, so each of creel's values must be that of an independent parser."""
    differing = 0
    for page, found, tree, stream in zip(pages, ours, selectolax, frostwork, strict=True):
        reference = as_browser_reads(page.read_bytes())
        for name in reference:
            if found[name] not in (reference[name], stream[name]):
                raise SystemExit(f"creel's {name} of {page.name} are neither Lexbor's nor Frostwork's")
            differing += tree[name] != stream[name]
    if differing > MOST_DIFFERING * len(pages) * (len(TEXTS) + len(ATTRIBUTES)):
        raise SystemExit(f"selectolax and Frostwork differ in {differing} results")


def against_peers(stand: Bench, rounds: int) -> list[Race]:
    folder, pages = stand.new_project((HERE / "pages.toml").read_text()).folder, []
    for packed in real_pages():
        pages.append(folder / f"{packed.parent.name}-{packed.stem}")
        pages[-1].write_bytes(gzip.decompress(packed.read_bytes()))
    os.sync()
    costs = []
    for _ in range(rounds):
        turn = (creel(folder, pages), peer("selectolax", folder, pages), peer("Frostwork", folder, pages))
        check(pages, *(found for _, found in turn))
        costs.append([cost for cost, _ in turn])
    ours, selectolax, frostwork = zip(*costs, strict=True)
    megabytes = sum(page.stat().st_size for page in pages) / 1e6
    work = f"extract from {len(pages)} real pages, {megabytes:.0f} MB, on one core"
    return [Race(work, ours, "selectolax", selectolax, must=1.25), Race(work, ours, "Frostwork", frostwork, aim=1)]
