"""Opens a file or standard input, and hands it to the reader for its format."""

import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from mireg.errors import InputError, MiregError
from mireg.files.formats import READERS, TEXT_READERS, UNREAD, ZIP
from mireg.files.limits import refuse_expansion
from mireg.files.request import Request
from mireg.files.text import TextTable

_DECOMPRESS = "If it is meant to, decompress it first."
DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
HEAD_BYTES = 1 << 16
_DAMAGED_ARCHIVE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def _as_cp1252(error: Any) -> tuple[str, int]:
    """Bytes that are not UTF-8 are read as Windows-1252, so different labels stay different."""
    return error.object[error.start : error.end].decode("cp1252", "backslashreplace"), error.end


codecs.register_error("mireg.cp1252", _as_cp1252)


def read_table(
    path: str | os.PathLike[str],
    columns: Sequence[str] | None = None,
    *,
    labels: Sequence[str] = (),
    exclude: Sequence[str] = (),
    header_row: int | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: str | float | Sequence[str | float] = (),
    transpose: bool = False,
    others: bool = False,
    lenient: bool = False,
) -> pd.DataFrame:
    """Read a table as the command line does.

    Args:
        path: A file in any of the manual's formats, or ``"-"`` for standard input.
        columns: The columns to read; by default, all. Case and spacing need not match.
        labels: Columns to read as categories, whatever they hold.
        exclude: Columns to leave out.
        header_row: The row with the column names, counted from 1, or 0 if there is none.
        decimal: The decimal mark, ``"."`` or ``","``.
        date_format: The format of dates, such as ``"%d/%m/%Y"``.
        encoding: The text encoding, if it is not UTF-8, UTF-16, UTF-32 or Windows-1252.
        sheet: The name of an Excel sheet; by default, the first visible one that holds a table.
        missing: Numbers or words that mark a gap, such as ``-999``.
        transpose: Whether each row of the file is a variable, named by its first cell.
        others: After ``columns``, add every other column that can be read, without notes.
        lenient: Leave a column empty if it cannot be read, as with a stray word among numbers.
            ``attrs["unreadable"]`` then gives the cause by the column's name.

    Returns:
        The columns under the names that the file gives them, as numbers, dates or categories.

    Raises:
        InputError: The file is unreadable or ambiguous, or a column of numbers has a stray word.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("heights.csv").write_text("Survey\\nName;Height\\nAda;1,62\\nBo;1,8\\n")
        >>> mireg.read_table("heights.csv", ["height"])["Height"].tolist()
        [1.62, 1.8]
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    codes = np.array(missing, dtype=object, ndmin=1)
    of_file = Request(
        header_row=header_row,
        decimal=decimal,
        date_format=date_format,
        encoding=encoding,
        sheet=sheet,
        missing=frozenset(map(str, codes)),
    )
    request = replace(
        of_file, columns=columns, labels=labels, exclude=exclude, others=others, lenient=lenient
    )
    if transpose:
        request = replace(of_file, once_transposed=request)
    source = "standard input" if path == "-" else os.fspath(path)
    try:
        with ExitStack() as stack:
            return _read(_open(path, stack), request)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    except (MemoryError, RecursionError) as error:
        raise InputError(f"Cannot read {source}: it does not fit in memory.") from error
    except (
        OSError,
        ValueError,
        OverflowError,
        NotImplementedError,
        csv.Error,
        *_DAMAGED_ARCHIVE,
    ) as error:
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise InputError(f"Cannot read {source}: {cause}") from error


def _open(path: str | os.PathLike[str], stack: ExitStack) -> BinaryIO:
    """The file's bytes, decompressed, in a stream that can be read more than once."""
    stream = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    if path == "-" or not stream.seekable():
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        stream = copy
    start, size = _head(stream), os.fstat(stream.fileno()).st_size
    packed = next(
        (each(stream) for key, each in DECOMPRESSORS.items() if start.startswith(key)), None
    )
    if start.startswith(ZIP) and zipfile.is_zipfile(stream):
        packed = _only_member(zipfile.ZipFile(stream), size)
    if packed is None:
        return stream
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with packed:
        while copy.write(packed.read(1 << 20)):
            refuse_expansion(copy.tell(), stream.tell(), _DECOMPRESS)
    return copy


def _only_member(archive: zipfile.ZipFile, size: int) -> Any:
    """The one file in a zip archive, or None for a workbook or ``.npz`` file, which stay whole."""
    refuse_expansion(sum(member.file_size for member in archive.infolist()), size, _DECOMPRESS)
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX/")]
    if {"[Content_Types].xml", "mimetype"} & set(names) or all(n.endswith(".npy") for n in names):
        return None
    if len(names) != 1:
        raise InputError(f"It is a zip archive of {len(names)} files. Extract the table first.")
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # It has a password, or an unknown compression.
        raise InputError(f"{error}. Extract the table first.") from error


def _head(stream: BinaryIO) -> bytes:
    stream.seek(0)
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    return head


def _read(stream: BinaryIO, request: Request) -> pd.DataFrame:
    head = _head(stream)
    for signature, (name, reader) in READERS.items():
        if re.match(signature, head):
            try:
                return reader(stream, request)
            except (MiregError, MemoryError):
                raise
            except Exception as error:  # Each library has its own ways to fail on a damaged file.
                raise ValueError(f"it is not a sound {name}: {error}") from error
    for signature, kind in UNREAD.items():
        if re.match(signature, head):
            raise InputError(f"It is {kind}, which mireg does not read. Save it as CSV.")
    errors = "strict" if request.encoding else "mireg.cp1252"
    try:
        text = io.TextIOWrapper(stream, request.encoding or json.detect_encoding(head), errors)
    except LookupError as error:
        raise InputError(f"Unknown encoding {request.encoding!r}.") from error
    with text:
        start = text.read(HEAD_BYTES)
        text.seek(0)
        for recognises, text_reader in TEXT_READERS.items():
            if recognises(start):
                return text_reader(text, request)
        return TextTable(text, request).read()
