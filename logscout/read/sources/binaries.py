"""Tells by content what a file is that is not text, and says how to get text from it."""

from __future__ import annotations

import re
from collections.abc import Set

from logscout.notices import Gravity
from logscout.read.sources.source import Unreadable, decoder
from logscout.read.sources.unpack import is_compressed

TAR_BLOCK_BYTES = 512
_LOOKED_AT = 2048
_NUL_RUN = re.compile("\0{64,}")
_CONTROL = dict.fromkeys([*range(7), *range(14, 27), *range(28, 32)])

_SPREADSHEET = "a spreadsheet, not text: save it as CSV"
_DOCUMENT = "a document, not a log: save it as plain text"
# Each by how it starts. These may hold logs, so not reading one is a loss.
_TO_EXPORT = {
    rb"ElfFile\0": (
        "a Windows event log, not text: export it with"
        " wevtutil qe FILE /lf:true /f:RenderedXml > FILE.xml"
    ),
    rb"LPKSHHRH": (
        "a systemd journal, not text: export it with"
        " journalctl --file FILE -o json --all > FILE.json"
    ),
    rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": (
        "an Office file such as an xls spreadsheet, not text: save it as CSV or plain text"
    ),
    rb"7z\xbc\xaf\x27\x1c": "a 7z archive, which is not read: unpack it with 7z x FILE",
    rb"Rar!\x1a\x07": "a RAR archive, which is not read: unpack it with unrar x FILE",
    rb"PK\x07\x08": "a part of a split zip: join the parts with zip -s 0 NAME.zip --out whole.zip",
    rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18": (
        "an lz4 file, which is not read: unpack it with lz4 -d FILE"
    ),
    rb"\x1f\x9d": "a .Z file, which is not read: unpack it with gzip -d FILE",
    # pcap in either byte order, with microseconds or nanoseconds, and then pcapng.
    rb"(?:\xd4\xc3|\x4d\x3c)\xb2\xa1|\xa1\xb2(?:\xc3\xd4|\x3c\x4d)"
    rb"|\n\r\r\n.{4}(?:\x4d\x3c\x2b\x1a|\x1a\x2b\x3c\x4d)": (
        "a packet capture, not text: print it with tcpdump -tttt -nr FILE > FILE.txt"
    ),
    rb"SQLite format 3\0": (
        "an SQLite database, not text: export a table with"
        " sqlite3 -header -csv FILE 'select * from TABLE' > FILE.csv"
    ),
    rb"PAR1\x15": (
        "a Parquet table, not text: export it with"
        " duckdb -csv -c \"from read_parquet('FILE')\" > FILE.csv"
    ),
}
_NO_LOGS = {
    rb"%PDF-\d\.\d": "a PDF, not a log: get its text with pdftotext -layout FILE",
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a.{0,8}\0": "an image, not a log",
    rb"\x7fELF": "a program or a core dump, not a log",
}
_STARTS = [
    (re.compile(start, re.DOTALL), reason, gravity)
    for table, gravity in ((_TO_EXPORT, Gravity.UNREAD), (_NO_LOGS, Gravity.REMARK))
    for start, reason in table.items()
]


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(head: bytes) -> bool:
    """The oldest kind has no magic word, only its header's checksum."""
    if head[257:265] in (b"ustar\x0000", b"ustar  \0"):
        return True
    stated = re.fullmatch(rb" *([0-7]+)[ \0]+", head[148:156])
    if not (stated and b"\0" in head[:156]):
        return False
    return int(stated[1], 8) == sum(head[:148] + b" " * 8 + head[156:TAR_BLOCK_BYTES])


def is_archive(head: bytes) -> bool:
    return is_zip(head) or is_tar(head)


def check_is_text(head: bytes, sample: str) -> None:
    """`sample` is the head as it was decoded."""
    for start, reason, gravity in _STARTS:
        if start.match(head):
            raise Unreadable(reason, gravity)
    if is_compressed(head):
        raise Unreadable("is compressed twice: decompress it once yourself")
    if _is_binary(sample):
        hint = " (for UTF-16, give --encoding)" if _as_utf16(head) else ""
        raise Unreadable(f"is binary, not text{hint}")


def check_could_be_text(head: bytes) -> None:
    """Refuses only what no --encoding would make readable."""
    check_is_text(head, _as_utf16(head) or decoder("utf-8").decode(head[: 4 * _LOOKED_AT]))


def check_is_plain_zip(names: Set[str], media_type: bytes) -> None:
    """Many formats are zips inside. OpenDocument says which in a member called mimetype."""
    tops = {name.partition("/")[0] for name in names}
    is_office = "[Content_Types].xml" in tops
    if b"opendocument.spreadsheet" in media_type or any(
        name in ("xl/workbook.xml", "xl/workbook.bin") or (is_office and name.startswith("xl/"))
        for name in names
    ):
        raise Unreadable(_SPREADSHEET)
    if b"opendocument" in media_type or (is_office and tops & {"word", "ppt"}):
        raise Unreadable(_DOCUMENT, Gravity.REMARK)
    # The jar command also puts a manifest into a zip of logs.
    if "META-INF/MANIFEST.MF" in names and any(name.endswith(".class") for name in names):
        raise Unreadable("a Java program, not a log", Gravity.REMARK)
    if sum(top.endswith(".dist-info") and f"{top}/WHEEL" in names for top in tops) == 1:
        raise Unreadable("a Python package, not a log", Gravity.REMARK)


def _is_binary(sample: str) -> bool:
    visible = _NUL_RUN.sub("", sample[:_LOOKED_AT]).lstrip("\0")
    return len(visible) - len(visible.translate(_CONTROL)) > max(4, len(visible) // 20)


def _as_utf16(head: bytes) -> str:
    """Its text, if it could be UTF-16. A log in any language has stamps and spaces in ASCII."""
    for encoding in ("utf-16le", "utf-16be"):
        text = head[:_LOOKED_AT].decode(encoding, errors="replace")
        in_ascii = len(text.replace("\0", "").encode("ascii", errors="ignore"))
        if in_ascii > len(text) // 10 and not _is_binary(text):
            return text
    return ""
