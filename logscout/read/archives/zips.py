"""The entries of a zip: from its directory, or where that is lost, from each entry's own header.

zipfile reads the directory, but not the members. It would drop the block before a damaged place,
and it expands bzip2 and LZMA without a bound.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import re
import stat
import struct
import zipfile
from collections.abc import Iterator
from typing import IO, Any, BinaryIO, NamedTuple

from zlib_ng import zlib_ng

from logscout.read.archives.entry import DEVICE, LINK, Entry, TooManyFiles
from logscout.read.sources import unpack, walk
from logscout.read.sources.binaries import check_is_plain_zip
from logscout.read.sources.source import Unreadable
from logscout.read.sources.stream import BOMB_RATIO
from logscout.read.sources.unpack import BLOCK_BYTES, CUT_SHORT, DAMAGED, Broken, Codec
from logscout.read.sources.window import Window

MAX_DIRECTORY_BYTES = 48 << 20
_HEADER = struct.Struct("<4s2xHH4xLLLHH")
_HEADER_MARK, _DIRECTORY_MARK, _SIZES_MARK = b"PK\x03\x04", b"PK\x01\x02", b"PK\x07\x08"
_ANY_MARK = re.compile(b"|".join((_HEADER_MARK, _DIRECTORY_MARK, _SIZES_MARK)))
# Bits of an entry's flags.
_ENCRYPTED, _LZMA_HAS_END, _SIZES_FOLLOW, _UTF8_NAME = 0x1, 0x2, 0x8, 0x800
_SEE_ZIP64 = 0xFFFFFFFF
_DEFLATE64, _ZSTD, _XZ = 9, 93, 95
_CODECS: dict[int, Codec] = {
    zipfile.ZIP_DEFLATED: functools.partial(unpack.Inflater, wrapped=False),
    zipfile.ZIP_BZIP2: unpack.bzip2,
    _ZSTD: unpack.zstd,
    _XZ: unpack.xz,
}


class _Record(NamedTuple):
    name: str
    offset: int  # Of its header.
    flags: int
    method: int
    packed_size: int
    size: int
    checksum: int | None  # None if it was lost with the zip's end.
    mode: int = 0


def zip_entries(file: IO[bytes]) -> Iterator[Entry]:
    listed = _from_directory(file)
    records = list(_from_headers(file)) if listed is None else listed
    check_is_plain_zip({record.name for record in records}, _media_type(file, records))
    # What looks like a bomb goes last, so that the cut costs no other member.
    for record in sorted(records, key=lambda r: (r.size > BOMB_RATIO * r.packed_size, r.offset)):
        yield Entry(record.name, record.size, _content(file, record), _refusal(record))
    if listed is None:
        raise Broken("is cut short or damaged")


def _refusal(record: _Record) -> Unreadable | None:
    if stat.S_ISLNK(record.mode):
        return LINK
    # zip marks what it read from a pipe as a pipe, and that has content.
    if stat.S_IFMT(record.mode) not in (0, stat.S_IFREG) and not record.size:
        return DEVICE
    if record.flags & _ENCRYPTED:
        return Unreadable("is encrypted: unpack the archive with 7z x or unzip")
    if record.method not in (zipfile.ZIP_STORED, zipfile.ZIP_LZMA, *_CODECS):
        method = "deflate64" if record.method == _DEFLATE64 else f"method {record.method}"
        return Unreadable(f"is compressed with {method}: unpack the archive with 7z x")
    return None


def _content(file: IO[bytes], record: _Record) -> Iterator[bytes]:
    if not (header := _read_header(file, record.offset)):
        raise Broken(DAMAGED)
    checksum = 0
    for block in _blocks(file, header[1], record):
        checksum = zlib_ng.crc32(block, checksum)
        yield block
    if checksum != record.checksum:
        is_last = header[1] + record.packed_size >= file.seek(0, os.SEEK_END)
        raise Broken(CUT_SHORT if is_last else DAMAGED)


def _blocks(file: IO[bytes], start: int, record: _Record) -> Iterator[bytes]:
    packed: BinaryIO = Window(file, start, record.packed_size)
    if record.method == zipfile.ZIP_STORED:
        return iter(functools.partial(packed.read, BLOCK_BYTES), b"")
    if record.method != zipfile.ZIP_LZMA:
        return unpack.decompress(packed, _CODECS[record.method])
    preamble = packed.read(9)
    size = b"\xff" * 8 if record.flags & _LZMA_HAS_END else record.size.to_bytes(8, "little")
    rest = Window(file, start + len(preamble), record.packed_size - len(preamble))
    return unpack.decompress(rest, functools.partial(_lzma, preamble[4:] + size))


def _lzma(header: bytes) -> Any:
    """Given the header that an .lzma file would have, the rest is the same."""
    import lzma

    decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
    try:
        decompressor.decompress(header)
    except (lzma.LZMAError, MemoryError) as error:
        raise Broken(DAMAGED) from error
    return decompressor


def _media_type(file: IO[bytes], records: list[_Record]) -> bytes:
    for record in records:
        if record.name == "mimetype" and not _refusal(record):
            with contextlib.suppress(Broken):
                return next(_content(file, record), b"")[:100]
            break
    return b""


def _from_directory(file: IO[bytes]) -> list[_Record] | None:
    try:
        with zipfile.ZipFile(_Bounded(file, 0, file.seek(0, os.SEEK_END))) as archive:
            infos = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError, struct.error):
        return None
    # If the zip was cut after a zip inside it, the directory that was found is the inner one's.
    if min((info.header_offset for info in infos), default=0) != 0:
        return None
    return [
        _Record(
            _name(info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437")),
            info.header_offset,
            info.flag_bits,
            info.compress_type,
            info.compress_size,
            info.file_size,
            info.CRC,
            info.external_attr >> 16,
        )
        for info in infos
    ]


class _Bounded(Window):
    """zipfile reads the directory at one go, and then makes an object of each entry in it."""

    def read(self, size: int | None = -1) -> bytes:
        if (size or 0) > MAX_DIRECTORY_BYTES:
            raise TooManyFiles
        data = super().read(size)
        if data.count(_DIRECTORY_MARK) > 2 * walk.MAX_FILES:  # Folders have entries too.
            raise TooManyFiles
        return data


def _from_headers(file: IO[bytes]) -> Iterator[_Record]:
    after = name_chars = 0
    for count in itertools.count():
        if count > 2 * walk.MAX_FILES or name_chars > MAX_DIRECTORY_BYTES:
            raise TooManyFiles
        headers = (_read_header(file, at) for at in _marks(file, after))
        if not (header := next(filter(None, headers), None)):
            return
        record, start = header
        if record.flags & _SIZES_FOLLOW or record.packed_size == _SEE_ZIP64:
            record = _measured(file, record, start)
        yield record
        after, name_chars = start + record.packed_size, name_chars + len(record.name)


def _read_header(file: IO[bytes], offset: int) -> tuple[_Record, int] | None:
    """The entry whose header is there, and where its content starts."""
    if offset > file.seek(0, os.SEEK_END) - _HEADER.size:
        return None
    file.seek(offset)
    fields = _HEADER.unpack(file.read(_HEADER.size))
    mark, flags, method, checksum, packed_size, size, name_bytes, extra_bytes = fields
    if mark != _HEADER_MARK:
        return None
    name, extra = file.read(name_bytes), file.read(extra_bytes)
    if packed_size == _SEE_ZIP64 and (zip64 := re.search(rb"(?s)\x01\0\x10\0(.{16})", extra)):
        size, packed_size = struct.unpack("<QQ", zip64[1])
    record = _Record(_name(name), offset, flags, method, packed_size, size, checksum)
    return record, offset + _HEADER.size + name_bytes + extra_bytes


def _measured(file: IO[bytes], record: _Record, start: int) -> _Record:
    """A zip that was written to a stream has each entry's checksum and sizes after its content."""
    for mark in _marks(file, start):
        # They follow a mark of their own, or else stand before the next header, narrow or wide.
        for end, at in ((mark, mark + 4), (mark - 12, mark - 12), (mark - 20, mark - 20)):
            file.seek(at)
            checksum, packed_size, size = struct.unpack("<LLL", file.read(12).ljust(12, b"\xff"))
            if end >= start and packed_size == (end - start) & 0xFFFFFFFF:
                size = max(size, end - start)
                return record._replace(packed_size=end - start, size=size, checksum=checksum)
    rest = file.seek(0, os.SEEK_END) - start
    return record._replace(packed_size=rest, size=rest, checksum=None)


def _marks(file: IO[bytes], start: int) -> Iterator[int]:
    step, mark_bytes = 4096, len(_HEADER_MARK)
    for at in range(start, file.seek(0, os.SEEK_END), step):
        file.seek(at)
        yield from (at + m.start() for m in _ANY_MARK.finditer(file.read(step + mark_bytes - 1)))


def _name(written: bytes) -> str:
    """Many programs write UTF-8 without saying so, and some on Windows write backslashes."""
    try:
        return written.decode().replace("\\", "/")
    except UnicodeDecodeError:
        return written.decode("cp437").replace("\\", "/")
