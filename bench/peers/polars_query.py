"""Counts and sums a file by key, given its schema. Prints the time without that of the import."""

import json
import sys
import time

import polars as pl

ORDERS = {"ts": pl.Int64, "cust": pl.Int32, "price": pl.Float64, "region": pl.String}
LOGS = {"request": pl.Struct({"path": pl.String}), "ms": pl.Float64}
STATIONS = {"name": pl.String, "temperature": pl.Float64}

name, path = sys.argv[1:]
start = time.perf_counter()
if name == "logs":
    rows = pl.scan_ndjson(path, schema=LOGS)
    key, value = pl.col("request").struct.field("path"), pl.col("ms")
elif name.startswith("stations"):
    rows = pl.scan_csv(path, separator=";", schema=STATIONS)
    key, value = pl.col("name"), pl.col("temperature")
else:
    rows = (pl.scan_csv if "CSV" in name else pl.scan_ndjson)(path, schema=ORDERS)
    key, value = pl.col("region"), pl.col("price")
groups = rows.group_by(key=key).agg(n=pl.len(), sum=value.sum()).collect(engine="streaming")
print(json.dumps({"ms": 1000 * (time.perf_counter() - start), "answer": groups.to_dicts()}))
