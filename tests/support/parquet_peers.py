"""Writes or reads Parquet with pyarrow or Polars, for tests/files/parquet.test.mjs.

write FOLDER        one table in every codec, encoding and page version, and files to be refused
values FILE...      for each, the flat columns as pyarrow reads them, and the names of the rest
read LIBRARY FILE   each column's type, and the text of its values
"""

import decimal
import json
import math
import random
import sys
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 3000


def mixed():
    draw = random.Random(1)

    def column(make, kind):
        return pa.array([None if draw.random() < 0.2 else make(row) for row in range(ROWS)], kind)

    return pa.table({
        "id": pa.array(range(ROWS), pa.int64()),
        "long": column(lambda _: draw.randrange(-(2**63), 2**63), pa.int64()),
        "short": column(lambda _: draw.randrange(-99, 99), pa.int32()),
        "unsigned": column(lambda _: draw.randrange(2**64), pa.uint64()),
        "double": column(lambda _: draw.random(), pa.float64()),
        "single": column(lambda row: row / 4, pa.float32()),
        "flag": column(lambda _: draw.random() < 0.5, pa.bool_()),
        "label": column(lambda _: draw.choice(["", "oak", "é東"]), pa.string()),
        "text": column(lambda row: f"/a/{row}" * draw.randrange(5), pa.string()),
        "cents": column(lambda row: decimal.Decimal(row - 99) / 100, pa.decimal128(20, 2)),
        "day": column(lambda row: row - 9, pa.date32()),
        "time": column(lambda row: 1_790_000_000_000_500 + row, pa.timestamp("us", "Asia/Tokyo")),
        "outer": column(lambda row: {"x": row if row % 3 else None}, pa.struct({"x": pa.int16()})),
        "list": column(lambda row: [row], pa.list_(pa.int32())),
        "none": pa.nulls(ROWS, pa.int32()),
    })


def write(folder):
    table = mixed()
    small = {"row_group_size": 1100, "data_page_size": 700, "write_batch_size": 90}
    for codec in ["none", "snappy", "gzip", "zstd", "lz4"]:
        for version in ["1.0", "2.0"]:
            pq.write_table(table, folder / f"{codec}-{version}.parquet", compression=codec,
                           data_page_version=version, dictionary_pagesize_limit=2000, **small)
    for name, encodings in {
        "plain": {},
        "delta": {"long": "DELTA_BINARY_PACKED", "short": "DELTA_BINARY_PACKED", "flag": "RLE",
                  "text": "DELTA_BYTE_ARRAY", "label": "DELTA_LENGTH_BYTE_ARRAY",
                  "cents": "DELTA_BYTE_ARRAY"},
        "split": dict.fromkeys(["double", "single", "long", "short", "cents"], "BYTE_STREAM_SPLIT"),
    }.items():
        pq.write_table(table, folder / f"{name}.parquet", use_dictionary=False,
                       column_encoding=encodings or None, **small)
    pq.write_table(table, folder / "int96.parquet", use_deprecated_int96_timestamps=True)
    pl.from_arrow(table).write_parquet(folder / "polars.parquet")

    count = 400_000
    wide = pa.table({"n": range(count), "padding": [f"{n * 2654435761:040x}" for n in range(count)]})
    pq.write_table(wide, folder / "wide", row_group_size=50_000, compression="none", use_dictionary=False)
    for index, part in enumerate([
        {"v": [1, 2], "k": [None, None], "c": [7, 8]},
        {"v": [1.5, 2.5], "k": ["a", "b"], "c": ["007", "x"], "late": [True, None]},
    ]):
        pq.write_table(pa.table(part), folder / f"part{index}")
    pq.write_table(table.select(["id"]), folder / "brotli", compression="brotli")
    pq.write_table(table.select(["id"]), folder / "checked", write_page_checksum=True,
                   compression="none", use_dictionary=False, **small)


def spelt(array):
    kind = array.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        times = array.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False)
        return [None if us is None else us / 1000 for us in times.cast(pa.int64()).to_pylist()]

    def spell(value):
        if isinstance(value, bytes):
            return value.decode()
        if isinstance(value, (float, decimal.Decimal)):
            return None if math.isnan(value) else float(value)
        return str(value) if type(value) is int and abs(value) >= 2**53 else value

    return [spell(value) for value in array.to_pylist()]


def values(path):
    table = pq.read_table(path, coerce_int96_timestamp_unit="us")
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    rest = [field.name for field in table.schema if pa.types.is_nested(field.type)]
    flat = table.drop_columns(rest)
    return {"columns": {name: spelt(flat[name]) for name in flat.column_names}, "rest": rest}


def read(library, path):
    if library == "polars":
        frame = pl.read_parquet(path)
        return {c.name: [str(c.dtype), c.cast(pl.String).to_list()] for c in frame}
    table = pq.read_table(path, page_checksum_verification=True)
    table.validate(full=True)
    return {name: [str(table[name].type), table[name].cast("string").to_pylist()]
            for name in table.column_names}


if sys.argv[1] == "write":
    write(Path(sys.argv[2]))
elif sys.argv[1] == "values":
    json.dump([values(path) for path in sys.argv[2:]], sys.stdout)
else:
    json.dump(read(*sys.argv[2:]), sys.stdout)
