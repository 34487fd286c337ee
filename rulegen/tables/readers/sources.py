"""Chooses the reader for a source. A file is known by its content, so pipes and misnamed files work too."""

import os
import re

from rulegen.errors import RulegenError
from rulegen.sql.options import URL
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.readers.arff import Arff
from rulegen.tables.readers.delimited import Delimited
from rulegen.tables.readers.files import File
from rulegen.tables.readers.frames import open_frame
from rulegen.tables.readers.json_lines import JsonLines
from rulegen.tables.readers.text import Text
from rulegen.tables.sheets import Reader

# A comment or a code fence above the records is an error, but should be reported as one in JSON.
_JSON = re.compile(r'(\s|(#|//|```)[^\n]*+)*+(\[\s*)?\{\s*("|\})').match
_ARFF = re.compile(r"(\s|%[^\n]*+)*+@relation\b", re.IGNORECASE).match
_MARKUP = re.compile(r"\s*(<!doctype|<html|<\?xml|%pdf-)", re.IGNORECASE).match
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def open_source(source: Source, options: ReadOptions) -> Reader:
    if not isinstance(source, str | os.PathLike) and not hasattr(type(source), "read"):
        return open_frame(source)
    if isinstance(source, str) and URL.match(source):  # not shown, since it may hold a password
        help = "download the table; or, for a database, use `learn`, `evaluate` or the SQL of `emit`"
        raise RulegenError("this command reads files, not a URL", help=help)
    file = File(source)
    if file.is_folder or file.signature.startswith((b"PAR1\x15", b"ARROW1\0")):
        from rulegen.tables.readers.columnar import Columnar

        return Columnar(file)
    if file.signature.startswith(_OLD_EXCEL) or any(member.filename in _WORKBOOK_PARTS for member in file.members):
        from rulegen.tables.readers.workbook import Workbook

        return Workbook(file, options)
    text = Text(file, options.encoding)
    if _MARKUP(text.head):
        raise file.error("this is a web page or a document, not a table", "export the table as CSV")
    return JsonLines(text) if _JSON(text.head) else Arff(text) if _ARFF(text.head) else Delimited(text, options)
