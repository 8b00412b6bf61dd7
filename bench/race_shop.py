"""The rows of peers.py that crawl the shop and read its stored pages again."""

import csv
import random
import sys
from datetime import timedelta
from pathlib import Path

import psycopg

from harness import HERE, Bench, Cost, Project, measure, nginx
from make_shop import EPOCH, PER_LISTING, write_shop
from scoreboard import Race
from warehouse import Truth, dropped_after, expect, settle, value, with_products_table

SHOP_ADDRESS = "http://127.0.0.1:58080"
SCRAPY, BY_HAND = "tuned Scrapy", "hand-written Python"
SCRIPTS = {SCRAPY: ("scrapy_shop.py", "scrapy_shop.py"), BY_HAND: ("hand_shop.py", "hand_reparse.py")}
CHANGED_DAILY = 0.02


def pages(products: int) -> int:
    return products + -(-products // PER_LISTING)


def new_shop(stand: Bench, www: Path, products: int) -> Truth:
    write_shop(www, products, seed=1)
    return Truth(stand, www / "truth.csv")


def new_project(stand: Bench, site: str) -> Project:
    return stand.new_project((HERE / "shop.toml").read_text().replace(SHOP_ADDRESS, site))


def reparse(project: Project, truth: Truth) -> Cost:
    """Each call changes the title's selector to one that was never used, so there is every row to stamp."""
    source = project.folder / "sources/shop.toml"
    source.write_text(source.read_text().replace('.title"', '.title.title"'))
    before = value(project.database, "SELECT min(_parser_version) FROM shop.products")
    settle(project.database)
    cost = project.creel("reparse", "shop")
    truth.check("creel", project.database)
    stale = f"SELECT count(*) FROM shop.products WHERE _parser_version = '{before}'"
    expect(project.database, stale, 0, "the rows that creel's reparse left to the old parser")
    return cost


def creel(stand: Bench, site: str, truth: Truth) -> tuple[Cost, Cost]:
    project = new_project(stand, site)
    with dropped_after(stand, project.database):
        settle(project.database)
        crawl = project.creel("run", "shop")
        truth.check("creel", project.database)
        return crawl, reparse(project, truth)


def peer(stand: Bench, name: str, truth: Truth) -> tuple[Cost, Cost]:
    database = with_products_table(stand)
    environment = {"DATABASE_URL": database, "START_URL": f"{stand.site}/list/1.html"}

    def run(script: str) -> Cost:
        # A row to mend, or a reparse that did nothing would pass the check.
        with psycopg.connect(database) as db:
            db.execute("UPDATE products SET title = NULL WHERE sku = (SELECT max(sku) FROM products)")
        settle(database)
        cost = measure([sys.executable, HERE / script, stand.folder / f"raw_{stand.made}"], environment)
        truth.check(name, database, "products")
        return cost

    with dropped_after(stand, database):
        return run(SCRIPTS[name][0]), run(SCRIPTS[name][1])


def against_peers(stand: Bench, products: int, rounds: int) -> list[Race]:
    truth = new_shop(stand, stand.www, products)
    turns = [
        (creel(stand, stand.site, truth), peer(stand, SCRAPY, truth), peer(stand, BY_HAND, truth))
        for _ in range(rounds)
    ]
    ours, scrapy, by_hand = (list(zip(*side, strict=True)) for side in zip(*turns, strict=True))
    crawl, again = f"crawl {pages(products):,} pages into Postgres", "reparse them after a selector changes"
    return [
        Race(crawl, ours[0], SCRAPY, scrapy[0], must=10, aim=20),
        Race(crawl, ours[0], BY_HAND, by_hand[0], must=1.5),
        Race(again, ours[1], f"{SCRAPY}, on its cache", scrapy[1], must=20, aim=50),
        Race(again, ours[1], BY_HAND, by_hand[1], must=1),
    ]


def change_pages(www: Path, day: int, count: int) -> None:
    """Gives that many products a time of update that none had before, on their pages and in truth.csv."""
    with (www / "truth.csv").open(encoding="utf-8", newline="") as file:
        products = list(csv.DictReader(file))
    updated = (EPOCH + timedelta(days=365 + day)).strftime("%Y-%m-%dT%H:%M:%SZ")
    for product in random.Random(day).sample(products, count):
        page = www / "p" / f"{product['sku']}.html"
        page.write_bytes(page.read_bytes().replace(product["updated"].encode(), updated.encode()))
        product["updated"] = updated
    with (www / "truth.csv").open("w", encoding="utf-8", newline="") as file:
        out = csv.DictWriter(file, list(products[0]), lineterminator="\n")
        out.writeheader()
        out.writerows(products)


def daily(stand: Bench, products: int, days: int, rounds: int) -> list[Race]:
    first = new_shop(stand, stand.www, products)
    young, old = new_project(stand, stand.site), new_project(stand, stand.site)
    young.creel("run")
    old.creel("run")
    changes = round(pages(products) * CHANGED_DAILY)
    for day in range(1, days):
        change_pages(stand.www, day, changes)
        old.creel("run")
    last = Truth(stand, stand.www / "truth.csv")
    one, many = [], []
    for _ in range(rounds):
        one.append(reparse(young, first))
        many.append(reparse(old, last))
        versions = products + changes * (days - 1)
        expect(old.database, "SELECT count(*) FROM shop.products_history", versions, "the versions in creel's history")
    work = f"reparse {days} daily crawls of {pages(products):,} pages, of which {CHANGED_DAILY:.0%} change each day"
    return [Race(work, many, "one crawl", one, must=6, aim=2, is_growth=True)]


def tenfold(stand: Bench, products: int, rounds: int) -> list[Race]:
    folder = stand.folder / "tenfold"
    small, large = new_shop(stand, stand.www, products), new_shop(stand, folder / "www", products * 10)
    with nginx(folder) as site:
        turns = [(creel(stand, stand.site, small), creel(stand, site, large)) for _ in range(rounds)]
    return [
        Race.tenfold(f"{work} {pages(products * 10):,} pages", f"{pages(products):,} pages", turns, place)
        for place, work in enumerate(("crawl", "reparse"))
    ]
