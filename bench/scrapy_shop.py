"""scrapy_shop.py CACHE_DIR: crawl, cache pages on disk, upsert. A second run reparses from the cache."""

import gc
import os
import sys
from collections.abc import Iterator
from typing import Any

import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response

from sink import Item, Sink


class Postgres:
    def open_spider(self) -> None:
        self.sink = Sink()

    def process_item(self, item: Item) -> Item:
        self.sink.add(item)
        return item

    def close_spider(self) -> None:
        self.sink.flush()


class Shop(scrapy.Spider):
    name = "shop"
    start_urls = [os.environ["START_URL"]]

    def parse(self, response: Response, **_: object) -> Iterator[scrapy.Request]:
        assert isinstance(response, scrapy.http.TextResponse)
        yield from response.follow_all(css="a[rel=next]")
        yield from response.follow_all(css="a.product-link", callback=self.parse_product)

    def parse_product(self, response: Response) -> Iterator[Item]:
        root = response.css("article.product")  # scoped once, rather than eight scans of the whole page
        yield {
            "sku": root.css(".sku::text").get(),
            "title": root.css(".title::text").get(),
            "price": root.css(".price::text").get("").replace("$", "").replace(",", "") or None,
            "in_stock": root.css(".stock::text").get() == "In stock",
            "rating": root.css(".rating::attr(data-value)").get(),
            "updated": root.css(".updated::attr(datetime)").get(),
            "category": root.css(".category::text").get(),
            "description": root.css(".description::text").get(),
        }


OFF = ("TELNETCONSOLE", "REMOTE_CONTROL", "COOKIES", "METAREFRESH", "REFERER", "MEMUSAGE")

# Tuned by profiling: CONCURRENT_ITEMS and the collector settings trade memory for speed.
SETTINGS: dict[str, Any] = {
    "ITEM_PIPELINES": {Postgres: 1},
    "HTTPCACHE_ENABLED": True,
    "HTTPCACHE_DIR": os.path.abspath(sys.argv[1]),
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "CONCURRENT_ITEMS": 1,
    "CONCURRENT_REQUESTS": 32,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "LOG_LEVEL": "ERROR",
    **{f"{part}_ENABLED": False for part in OFF},
}

gc.freeze()
gc.set_threshold(10000, 5, 5)
process = AsyncCrawlerProcess(SETTINGS)
process.crawl(Shop)
process.start()
