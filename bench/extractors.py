"""extractors.py selectolax|Frostwork FILE...: prints the seconds that extraction took, then each page's values.

Only the extraction is timed, at its best of five passes over pages that are already in memory.
"""

import json
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

TEXTS = {
    "titles": "title",
    "headings": "h1",
    "scripts": 'script[type="application/ld+json"]',
    "paragraphs": "div.content p",
}
ATTRIBUTES = {"links": ("a[href]", "href"), "og_titles": ('meta[property="og:title"]', "content")}
PASSES = 5

Values = Mapping[str, Sequence[str | None]]
Extractor = Callable[[bytes], Values]


def frostwork() -> Extractor:
    from frostwork import Page

    plan = Page()
    for name, css in TEXTS.items():
        plan = plan.field_all(name, f"{css} ::text")
    for name, (css, attribute) in ATTRIBUTES.items():
        plan = plan.field_all(name, f"{css}::attr({attribute})")
    return lambda body: plan.extract(body, encoding="utf-8").to_dict()


def selectolax() -> Extractor:
    from selectolax.lexbor import LexborHTMLParser

    def extract(body: bytes) -> Values:
        tree = LexborHTMLParser(body)
        texts = {name: [node.text() for node in tree.css(css)] for name, css in TEXTS.items()}
        return texts | {name: [node.attrs.get(a) for node in tree.css(css)] for name, (css, a) in ATTRIBUTES.items()}

    return extract


def one_pass(extract: Extractor, pages: list[bytes]) -> float:
    began = time.perf_counter()
    for page in pages:
        extract(page)
    return time.perf_counter() - began


def main() -> None:
    extract = {"selectolax": selectolax, "Frostwork": frostwork}[sys.argv[1]]()
    pages = [Path(name).read_bytes() for name in sys.argv[2:]]
    print(min(one_pass(extract, pages) for _ in range(PASSES)))
    for page in pages:
        print(json.dumps(extract(page)))


if __name__ == "__main__":
    main()
