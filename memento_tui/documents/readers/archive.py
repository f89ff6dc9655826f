"""ZIP archives, and the size and encryption checks for all ZIP-based formats."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from memento_tui.documents import readers
from memento_tui.documents.document import Block, Document, summarize_warnings
from memento_tui.documents.exclusions import is_credential_name
from memento_tui.errors import ToolFailure
from memento_tui.util.text import to_single_line

MAX_UNCOMPRESSED_BYTES = 500 * 2**20
MAX_MEMBERS = 20_000

# Office stores encrypted documents, like its legacy formats, in an OLE container.
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def open_zip(data: bytes, name: str) -> zipfile.ZipFile:
    if data.startswith(_OLE_SIGNATURE):
        raise ToolFailure(f"{name} needs a password, or is in an old format. Save a plain copy.")
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    if (
        len(members) > MAX_MEMBERS
        or sum(member.file_size for member in members) > MAX_UNCOMPRESSED_BYTES
    ):
        raise ToolFailure(
            f"{name} expands to more than {MAX_UNCOMPRESSED_BYTES >> 20} MB or "
            f"{MAX_MEMBERS:,} files. Unpack it, and attach the parts that you need."
        )
    if any(member.flag_bits & 1 for member in members):
        raise ToolFailure(f"{name} needs a password. Attach an unlocked copy.")
    return archive


def iterate_members(data: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    with open_zip(data, name) as archive:
        for member in archive.infolist():
            parts = PurePosixPath(member.filename).parts
            if not (member.is_dir() or any(p.startswith((".", "__MACOSX")) for p in parts)):
                with archive.open(member) as file:
                    yield to_single_line(member.filename), file.read(member.file_size)


def parse_document(data: bytes, name: str) -> Document:
    blocks: list[Block] = []
    warnings = []
    for member, contents in iterate_members(data, name):
        try:
            if readers.get_reader_name(member) in ("archive", "picture", "recording"):
                raise ToolFailure(f"{member} is read only outside an archive.")
            if is_credential_name(PurePosixPath(member).name):
                raise ToolFailure(f"{member} is a credential file, and was skipped.")
            document = readers.read_document(contents, member)
        except ToolFailure as failure:
            warnings.append(str(failure))
            continue
        if document.warnings or document.pending:
            warnings.append(f"{member}: {document.warnings or 'its scanned pages went unread.'}")
        blocks += (
            replace(
                block,
                heading=f"{member} {block.heading}".strip(),
                location_suffix=f", {member}{block.location_suffix}",
            )
            for block in document.blocks
        )
    return Document(name, blocks, summarize_warnings(warnings))
