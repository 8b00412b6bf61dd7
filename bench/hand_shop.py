"""hand_shop.py RAW_FILE: crawl with aiohttp and Frostwork, append each page to RAW_FILE as zstd, upsert."""

import asyncio
import os
import sys
from typing import BinaryIO
from urllib.parse import urljoin

import aiohttp
import uvloop
import zstandard
from frostwork import Page

from sink import Item, Sink

CONCURRENCY = 32
PRODUCT = (
    Page()
    .field("sku", "article.product .sku::text")
    .field("title", "article.product .title::text")
    .field("price", "article.product .price::text")
    .field("in_stock", "article.product .stock::text")
    .field("rating", "article.product .rating::attr(data-value)")
    .field("updated", "article.product .updated::attr(datetime)")
    .field("category", "article.product .category::text")
    .field("description", "article.product .description::text")
)
LISTING = Page().field_all("products", "a.product-link::attr(href)").field("next", "a[rel=next]::attr(href)")


def product(body: bytes) -> Item:
    item = PRODUCT.extract(body, encoding="utf-8").to_dict()
    return {
        **item,
        "price": item["price"].replace("$", "").replace(",", ""),
        "in_stock": item["in_stock"] == "In stock",
    }


async def crawl(raw: BinaryIO) -> None:
    sink, zstd = Sink(), zstandard.ZstdCompressor(3)
    queue: asyncio.Queue[str | None] = asyncio.Queue(1000)

    async def get(url: str) -> bytes:
        async with http.get(url) as response:
            body: bytes = await response.read()
        frame = zstd.compress(body)
        raw.write(len(frame).to_bytes(4, "big") + frame)
        return body

    async def worker() -> None:
        while url := await queue.get():
            sink.add(product(await get(url)))

    async with aiohttp.ClientSession(raise_for_status=True, cookie_jar=aiohttp.DummyCookieJar()) as http:
        async with asyncio.TaskGroup() as tasks:
            workers = [tasks.create_task(worker()) for _ in range(CONCURRENCY)]
            url = os.environ["START_URL"]
            while url:
                page = LISTING.extract(await get(url), encoding="utf-8").to_dict()
                for link in page["products"]:
                    await queue.put(urljoin(url, link))
                url = page["next"] and urljoin(url, page["next"])
            for _ in workers:
                await queue.put(None)
    sink.flush()


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as file:
        uvloop.run(crawl(file))
