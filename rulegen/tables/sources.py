"""Chooses the reader for a source."""

import os

import pyarrow as pa
import pyarrow.csv

from rulegen.files import file_error
from rulegen.tables.frames import open_frame
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.sheets import Reader


def open_source(source: Source, options: ReadOptions) -> Reader:
    if not isinstance(source, str | os.PathLike):
        return open_frame(source)
    try:
        names = pyarrow.csv.open_csv(source).schema.names
    except OSError as error:
        raise file_error("read", source, error) from None
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
    )
    reader = open_frame(pyarrow.csv.read_csv(source, convert_options=as_text), os.fspath(source))
    reader.is_typed, reader.separator = False, ","
    return reader
