"""Histograms that last from a large node to its largest child, which takes them over by removing its siblings' rows.

That child has the end of its parent's slice of rows and is visited next, so the histograms are a window that slides
over the rows. Most tests divide off few rows, and those are then all that a node costs.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from rulegen.compiled import step
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import Data, Record, Rows, Windows, uint32

LARGE_NODE = 2048  # rows
_AHEAD = uint32(16)  # rows summed in the time of a trip to memory


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Asks the processor to start loading an element of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        to_read, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
            [address, to_read, keep_close, is_data],
        )

    return types.void(array, types.intp), build


@step
def has_window(n_rows: int, n_codes: int) -> bool:
    """Reading a window means looking at every code, which pays only if the node has rows to match."""
    return (n_rows >= LARGE_NODE) & (2 * n_rows >= n_codes)


@step
def slide(windows: Windows, data: Data, rows: Rows, node: Record, cells: Floats, n_classes: int) -> None:
    """Makes the windows that the node uses hold the sums of its rows."""
    n_open = 0
    while n_open < len(windows.columns) and has_window(node.stop - node.start, data.n_codes[windows.columns[n_open]]):
        n_open += 1
    if not n_open:
        return
    start, stop, sign = windows.span[0], node.start, -1.0
    if windows.span[1] != node.stop or not 0 <= stop - start < node.stop - node.start:
        start, stop, sign = node.start, node.stop, 1.0
        for cell in range(uint32(windows.starts[0]), uint32(windows.starts[n_open])):
            cells[cell] = 0.0
    windows.span[0], windows.span[1] = node.start, node.stop
    for row in range(uint32(start), uint32(stop)):
        ahead = data.by_row[rows.position[min(row + _AHEAD, uint32(stop - 1))]]
        _prefetch(ahead, 0)
        _prefetch(ahead, len(ahead) - 1)
        codes, label, weight = data.by_row[rows.position[row]], rows.label[row], sign * rows.weight[row]
        for window in range(uint32(n_open)):
            code = codes[uint32(windows.columns[window])]
            cells[np.uint64(windows.starts[window]) + code * uint32(n_classes) + label] += weight
