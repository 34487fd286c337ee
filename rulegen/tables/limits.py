"""How large a table may be. There is no limit on rows."""

MOST_COLUMNS = 20_000  # Excel stops at 16,384
MOST_CLASSES = 1_000
LONGEST_ROW = 16 * 2**20  # bytes
MOST_SHEET_CELLS = 50_000_000  # a workbook's sheet is held in memory, empty cells included
MOST_PADDING = 20_000_000  # cells that are added to the short rows in one megabyte of a file
