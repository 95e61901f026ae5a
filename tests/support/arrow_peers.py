"""Writes or reads Arrow with pyarrow or Polars, for the tests.

write FOLDER   one file for each case below
read LIBRARY   a stream or file on standard input, as JSON
integers       a stream with integers in every storage, on standard output
spell          a stream on standard input, as each column's type and the text of its values
"""

import datetime as dt
import decimal
import json
import sys
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.feather

LONG = "a label too long to be inline: é"


def stream(path, batches, new=pa.ipc.new_stream, **options):
    with new(path, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write_batch(batch)


def coded(codes, labels, index=pa.int8()):
    return pa.record_batch({"k": pa.DictionaryArray.from_arrays(pa.array(codes, index), labels)})


def write(folder):
    texts = ["", None, LONG, "é"]
    dense = pa.UnionArray.from_dense(
        pa.array([0, 1, 0, 1], pa.int8()),
        pa.array([0, 0, 1, 1], pa.int32()),
        [pa.array([1, 2]), pa.array(["a", LONG], pa.string_view())],
    )
    inner = pa.StructArray.from_arrays(
        [pa.array([1, 2, None, 4])], ["x"], mask=pa.array([False, True, False, False])
    )
    every = pa.record_batch({
        "skip_union": dense,
        "skip_map": pa.array([[("a", 1)], None, [], []], pa.map_(pa.string(), pa.int8())),
        "skip_runs": pa.RunEndEncodedArray.from_arrays([3, 4], ["a", "b"]),
        "skip_list": pa.array([["a"], None, [], [LONG]], pa.list_view(pa.string_view())),
        "skip_coded": pa.DictionaryArray.from_arrays([0, 0, 0, 0], pa.array([[1]])),
        "duration": pa.array([1, 2, 3, 4], pa.duration("s")),
        "half": pa.array([0x3E00, None, 0x0001, 0xFC00], pa.uint16()).view(pa.float16()),
        "id": pa.array([2**64 - 1, None, 2**53 + 1, 7], pa.uint64()),
        "wide": pa.array(
            [decimal.Decimal(text) if text else None
             for text in ["-1234567890123456789012345678901234567890.123", "", "0.001", "0"]],
            pa.decimal256(50, 3),
        ),
        "narrow": pa.array([decimal.Decimal("-1.25"), None, 0, 9], pa.decimal32(5, 2)),
        "ns": pa.array([1790000000123456789, None, -1, 0], pa.timestamp("ns", "Asia/Tokyo")),
        "day": pa.array([-1, None, 20000, 0], pa.date32()),
        "flag": pa.array([True, None, False, True]),
        "plain": pa.array(texts),
        "large": pa.array(texts, pa.large_string()),
        "view": pa.array(texts, pa.string_view()),
        "coded_view": pa.DictionaryArray.from_arrays([0, 1, 2, 3], pa.array(texts, pa.string_view())),
        "outer": pa.StructArray.from_arrays([inner], ["inner"], mask=pa.array([False] * 3 + [True])),
    })
    stream(folder / "types.arrows", [every.slice(0, 1), every.slice(1)])
    stream(folder / "types.arrow", [every], new=pa.ipc.new_file)
    stream(folder / "replaced.arrows", [coded([0, 1], ["oak", "elm"]), coded([0], ["fir"])])
    grown = [coded([0, 1], ["oak", "elm"]), coded([2, None, 0], ["oak", "elm", "fir"])]
    stream(folder / "grown.arrows", grown, emit_dictionary_deltas=True)
    stream(folder / "grown.arrow", grown, new=pa.ipc.new_file, emit_dictionary_deltas=True)
    pyarrow.feather.write_feather(pa.Table.from_batches(grown), folder / "lz4.arrow")
    stream(folder / "zstd.arrows", grown, emit_dictionary_deltas=True, compression="zstd")

    frame = pl.DataFrame({
        "n": [1, None, 3, 4],
        "s": texts,
        "c": pl.Series(["b", "a", None, "b"], dtype=pl.Categorical),
        "e": pl.Series(["x", None, "y", "y"], dtype=pl.Enum(["y", "x"])),
        "t": [dt.datetime(2031, 3, 4, 4, 30, 0, 500), None, None, None],
        "big": pl.Series([-(2**100), None, 0, 1], dtype=pl.Int128),
    })
    frame.write_ipc_stream(folder / "polars.arrows")
    frame.write_ipc(folder / "polars.arrow")
    frame.clear().write_ipc(folder / "polars-empty.arrow")


def plain(value):
    epoch = dt.datetime(1970, 1, 1, tzinfo=dt.timezone.utc)
    return (value - epoch) / dt.timedelta(milliseconds=1)


def read(library):
    data = sys.stdin.buffer.read()
    is_file = data.startswith(b"ARROW1")
    if library == "polars":
        rows = (pl.read_ipc if is_file else pl.read_ipc_stream)(data).to_dicts()
    else:
        table = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(data).read_all()
        table.validate(full=True)
        rows = table.to_pylist()
    json.dump(rows, sys.stdout, default=plain)


def integers():
    columns = {}
    for bits in (8, 16, 32, 64):
        columns[f"int{bits}"] = pa.array([-(2 ** (bits - 1)), None, 2 ** (bits - 1) - 1], f"int{bits}")
        columns[f"uint{bits}"] = pa.array([1, None, 2**bits - 1], f"uint{bits}")
    columns["float"] = pa.array([-(2.0**63), float("nan"), 0.5])
    columns["single"] = pa.array([12, None, 2.0**63], pa.float32())
    columns["decimal"] = pa.array([-(2**63), None, 2**63], pa.decimal128(38, 0))
    columns["cents"] = pa.array([2**53 + 1, None, decimal.Decimal("0.01")], pa.decimal256(50, 2))
    columns["coded"] = pa.array([2**63 - 1, None, 2**63], pa.uint64()).dictionary_encode()
    columns["nothing"] = pa.nulls(3)
    stream(sys.stdout.buffer, [pa.record_batch(columns)])


def spell():
    table = pa.ipc.open_stream(sys.stdin.buffer.read()).read_all()
    table.validate(full=True)
    json.dump(
        {field.name: [str(field.type), column.cast("string").to_pylist()]
         for field, column in zip(table.schema, table.columns)},
        sys.stdout,
    )


if sys.argv[1] == "write":
    write(Path(sys.argv[2]))
elif sys.argv[1] == "integers":
    integers()
elif sys.argv[1] == "spell":
    spell()
else:
    read(sys.argv[2])
