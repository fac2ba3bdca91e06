"""Images for tests."""

import struct
import zlib


def png(width=40, height=30, shade=0, padding=0):
    """A real PNG in one shade of grey, with `padding` more bytes in a chunk of its own."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    rows = zlib.compress((b"\0" + bytes([shade]) * width) * height, 1)
    chunks = [(b"IHDR", header), (b"paDd", bytes(padding)), (b"IDAT", rows), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)
