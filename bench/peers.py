"""creel beside its peers, as a Markdown table. Every result is checked, and a wrong one ends the benchmark."""

import argparse
import sys
from collections.abc import Callable

import race_extract
import race_load
import race_shop
from harness import Bench, bench
from scoreboard import Race, markdown

WORKS: dict[str, Callable[[Bench, argparse.Namespace], list[Race]]] = {
    "crawl": lambda stand, given: race_shop.against_peers(stand, given.products, given.rounds),
    "extract": lambda stand, given: race_extract.against_peers(stand, given.rounds),
    "load": lambda stand, given: race_load.against_peers(stand, given.rows, given.rounds),
    "daily": lambda stand, given: race_shop.daily(stand, given.products, given.days, given.rounds),
    "tenfold-pages": lambda stand, given: race_shop.tenfold(stand, given.products, given.rounds),
    "tenfold-rows": lambda stand, given: race_load.tenfold(stand, given.rows, given.rounds),
}


def count(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return number


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"{', '.join(WORKS)}; all, unless some are named")
    parser.add_argument("--products", type=count, default=10_000, help="in the shop (%(default)s)")
    parser.add_argument("--rows", type=count, default=1_000_000, help="in the file (%(default)s)")
    parser.add_argument("--days", type=count, default=30, help="of daily crawls (%(default)s)")
    parser.add_argument("--rounds", type=count, default=3, help="of which the median is taken (%(default)s)")
    given = parser.parse_intermixed_args()
    if unknown := [name for name in given.works if name not in WORKS]:
        parser.error(f"no work is called {unknown[0]}; choose from {', '.join(WORKS)}")
    chosen = [name for name in WORKS if name in given.works or not given.works]
    if "extract" in chosen:
        race_extract.real_pages()
    races: list[Race] = []
    for name in chosen:
        print(f"{name}…", file=sys.stderr)
        with bench() as stand:
            done = WORKS[name](stand, given)
        # A long run shows its figures as they come, and a later failure does not lose them.
        for race in done:
            print("   ", "; ".join(filter(None, race.cells())), file=sys.stderr)
        races += done
    print(markdown(races))


if __name__ == "__main__":
    main()
