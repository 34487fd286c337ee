"""Parquet files, folders of them, and Arrow IPC (Feather) files."""

import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet

from rulegen.tables.readers.files import File
from rulegen.tables.sheets import Reader, Sheet
from rulegen.tables.values import normalised

_BATCH_CELLS = 2**22
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


class Columnar(Reader):
    def __init__(self, file: File) -> None:
        self._source = file
        self._dataset = None
        with file.reading():
            if file.is_folder or file.signature.startswith(b"ARROW1"):
                from pyarrow import dataset

                kind = "parquet" if file.is_folder else "ipc"
                self._dataset = dataset.dataset(file.path, format=kind, partitioning="hive")
            self._schema = self._dataset.schema if self._dataset else pyarrow.parquet.read_schema(file.path)
        super().__init__(file.name, [name for name in self._schema.names if not _PANDAS_INDEX.fullmatch(name)])
        if not self.names:
            raise self.error("there are no Parquet columns here")

    def batches(self, wanted: Sequence[int]) -> Iterator[Sheet]:
        names = {at: self.names[self.find(self.names[at])] for at in wanted}
        done = 0
        with self._source.reading():
            for batch in self._record_batches(list(names.values())):
                batch.validate(full=True)
                columns = {at: normalised(batch.column(name)) for at, name in names.items()}
                yield Sheet(columns, range(done + 1, done + len(batch) + 1))
                done += len(batch)
        if not done:
            empty = {at: normalised(pa.nulls(0, self._schema.field(name).type)) for at, name in names.items()}
            yield Sheet(empty, range(1, 1))

    def _record_batches(self, names: list[str]) -> Iterator[pa.RecordBatch]:
        size = _BATCH_CELLS // max(len(names), 8)
        if self._dataset:
            yield from self._dataset.to_batches(columns=names, batch_size=size, batch_readahead=1, fragment_readahead=1)
        else:
            with pyarrow.parquet.ParquetFile(self._source.path, pre_buffer=False) as file:
                yield from file.iter_batches(size, columns=names)
