"""Peak memory of a run that knows a million URLs: named by sitemaps, and by a start file."""

import argparse
import gzip
import random

import psycopg

from harness import Bench, bench

PER_SITEMAP = 50_000
FETCHED = 1000
SOURCE = """
[fetch]
rate = "unlimited"
max_pages = {max_pages}

[pages.product]
{discovery}

[tables.products]
page = "product"
key = "url"
load = "snapshot"
columns = {{ url = {{ meta = "url" }}, title = {{ css = "h1" }} }}

[gates]
max_failed_pages = "100%"
"""


def write_sitemaps(stand: Bench, urls: list[str]) -> int:
    """Gives the number of files."""
    firsts = range(0, len(urls), PER_SITEMAP)
    for first in firsts:
        entries = (f"<url><loc>{url}</loc><lastmod>2026-01-01</lastmod></url>" for url in urls[first:][:PER_SITEMAP])
        (stand.www / f"{first}.xml.gz").write_bytes(gzip.compress(f"<urlset>{''.join(entries)}</urlset>".encode()))
    index = "".join(f"<sitemap><loc>{stand.site}/{first}.xml.gz</loc></sitemap>" for first in firsts)
    (stand.www / "sitemap.xml").write_text(f"<sitemapindex>{index}</sitemapindex>")
    return len(firsts) + 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000)
    count = parser.parse_args().urls
    with bench() as stand:
        (stand.www / "product.html").write_text("<h1>A product</h1>")
        # Random names, so that the URLs share no more than their path.
        chance = random.Random(1)
        urls = [f"{stand.site}/product.html?name={chance.getrandbits(140):035x}" for _ in range(count)]
        (stand.folder / "urls.txt").write_text("\n".join(urls))
        for name, discovery, other_pages in (
            ("sitemaps", f'sitemap = "{stand.site}/sitemap.xml"', write_sitemaps(stand, urls)),
            ("start file", 'start_file = "../urls.txt"', 0),
        ):
            project = stand.new_project(SOURCE.format(max_pages=FETCHED + other_pages, discovery=discovery))
            cost = project.creel("run")
            with psycopg.connect(project.database) as db:
                counts = db.execute("SELECT rows_inserted, pages_failed FROM creel.runs").fetchall()
            if counts != [(FETCHED, count - FETCHED)]:
                raise SystemExit(f"{name}: fetched and waiting are {counts}")
            print(f"{name:10} {count} URLs of {len(urls[0])} bytes: {cost.mebibytes:.0f} MiB, {cost.seconds:.1f} s")


if __name__ == "__main__":
    main()
