"""How large a table may be. There is no limit on rows."""

MOST_COLUMNS = 20_000  # Excel stops at 16,384
MOST_CLASSES = 1_000
LONGEST_ROW = 16 * 2**20  # bytes
MOST_SHEET_CELLS = 50_000_000  # a workbook's sheet is held in memory, empty cells included
_MOST_PADDING = 20_000_000  # cells that are added to the short or sparse rows in one megabyte of a file


def is_too_sparse(n_cells: int, n_bytes: int) -> bool:
    """A full row has a byte for each cell. A few bytes under a wide header must not fill the memory."""
    return n_cells > n_bytes + _MOST_PADDING * max(1, n_bytes // 2**20)
