#!/usr/bin/env python3
"""sparsefit-arrow, through pyarrow: decodes Parquet and Arrow files for sparsefit, which starts it.

src/io/arrow/arrow_process.hpp describes what the two say to each other.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator
from typing import Any

# pyarrow does without these, which would double its time to start, and its own allocator would keep freed memory.
for unused in ("numpy", "cloudpickle"):
    sys.modules[unused] = None  # type: ignore[assignment]
os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"

import pyarrow as pa  # noqa: E402
from pyarrow._parquet import ParquetReader  # noqa: E402  # pyarrow.parquet would also load the clouds' file systems

GREETING = b"sparsefit-arrow 1"
NUMBER = struct.Struct("q")
Batches = Iterator[pa.RecordBatch]


def take_number() -> int:
    word = sys.stdin.buffer.read(NUMBER.size)
    if len(word) < NUMBER.size:
        os._exit(0)  # without the interpreter's slow farewell, for which sparsefit would wait
    return int(NUMBER.unpack(word)[0])


def numbers(*values: int) -> list[Any]:
    return [NUMBER.pack(value) for value in values]


def sized(content: Any) -> list[Any]:
    return [NUMBER.pack(len(content)), content]


def format_of(kind: pa.DataType) -> bytes:
    """The first member of an ArrowSchema."""
    capsule = kind.__arrow_c_schema__()
    unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_schema")
    return ctypes.c_char_p.from_address(address).value or b""


def describe_schema(schema: pa.Schema) -> list[Any]:
    pieces = numbers(len(schema))
    for field in schema:
        is_coded = pa.types.is_dictionary(field.type)
        pieces += sized(field.name.encode())
        pieces += sized(format_of(field.type.value_type if is_coded else field.type))
        pieces += sized(format_of(field.type) if is_coded else b"")
    return pieces


def describe_array(array: pa.Array) -> list[Any]:
    buffers = array.buffers()
    pieces = numbers(len(array), array.null_count, array.offset, len(buffers))
    for buffer in buffers:
        pieces += sized(b"" if buffer is None else buffer)
    return pieces + describe_array(array.dictionary) if pa.types.is_dictionary(array.type) else pieces


def describe_batch(batch: pa.RecordBatch | None, count: int) -> list[Any]:
    if batch is None:
        return numbers(-1)
    pieces = numbers(batch.num_rows)
    for place in range(count):
        column = batch.column(place)
        column.validate(full=True)
        pieces += describe_array(column)
    return pieces


def read_parquet(file: pa.NativeFile, places: list[int], rows: int) -> tuple[pa.Schema, Batches]:
    reader = ParquetReader()
    reader.open(
        file, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit="us", page_checksum_verification=True
    )
    schema = reader.schema_arrow
    leaves = {path[0]: leaf for leaf, path in enumerate(reader.column_paths)}
    wanted = [leaves[schema.field(place).name] for place in places]
    return schema, reader.iter_batches(rows, range(reader.num_row_groups), wanted, use_threads=False)


def read_arrow(file: pa.NativeFile, places: list[int], is_stream: bool) -> tuple[pa.Schema, Batches]:
    start = pa.ipc.open_stream if is_stream else pa.ipc.open_file
    schema = start(file).schema
    file.seek(0)
    reader = start(file, options=pa.ipc.IpcReadOptions(use_threads=False, included_fields=places))
    return schema, iter(reader) if is_stream else map(reader.get_batch, range(reader.num_record_batches))


def read_file(path: bytes, places: list[int], rows: int) -> tuple[pa.Schema, Batches]:
    file = pa.OSFile(path)
    head = file.read(4)
    file.seek(0)
    return read_parquet(file, places, rows) if head == b"PAR1" else read_arrow(file, places, head == b"\xff" * 4)


def serve() -> None:
    places: list[int] = []
    batches: Batches = iter(())
    answer = sized(GREETING)
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        while True:
            output.writelines(answer)
            output.flush()
            try:
                if rows := take_number():
                    path = sys.stdin.buffer.read(take_number())
                    places = [take_number() for _ in range(take_number())]
                    schema, batches = read_file(path, places, rows)
                    answer = sized(b"") + describe_schema(schema)
                else:
                    answer = sized(b"") + describe_batch(next(batches, None), len(places))
            except Exception as error:
                answer = sized((str(error) or type(error).__name__).encode(errors="replace"))


if __name__ == "__main__":
    serve()
