"""dlt_load.py CSV_FILE WORK_DIR: merge the file into shop.products by sku, at dlt's fastest: Arrow, Parquet, upsert."""

import os
import sys
from collections.abc import Iterator

# Before dlt is imported, so that it never calls home.
os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
os.environ["RUNTIME__LOG_LEVEL"] = "ERROR"
os.environ["DLT_DATA_DIR"] = sys.argv[2]

import dlt
import pyarrow as pa
import pyarrow.csv

TYPES = {"price": pa.decimal128(12, 2), "rating": pa.decimal128(2, 1), "updated": pa.timestamp("us", "UTC")}


def products() -> Iterator[object]:
    options = pa.csv.ConvertOptions(column_types=TYPES)
    yield from pa.csv.open_csv(sys.argv[1], pa.csv.ReadOptions(block_size=8 << 20), convert_options=options)


resource = dlt.resource(products, primary_key="sku", write_disposition={"disposition": "merge", "strategy": "upsert"})
postgres = dlt.destinations.postgres(os.environ["DATABASE_URL"])
dlt.pipeline("bench", destination=postgres, dataset_name="shop").run(resource(), loader_file_format="parquet")
