"""What `tmux capture-pane -e` prints, as an SVG picture of a terminal."""

import re
from html import escape
from unicodedata import east_asian_width

CELL, ROW, MARGIN = 8.4, 18, 18
BACKGROUND, FOREGROUND = "#16181d", "#d7dae0"
COLORS = {31: "#ef6b73", 32: "#8fce7a", 33: "#e8c170", 34: "#6cb2f5", 35: "#c891e6", 36: "#5cc8d0"}
FONT = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace"
ATTRIBUTES = {
    1: ("font-weight", "bold"),
    2: ("opacity", ".6"),
    3: ("font-style", "italic"),
    4: ("text-decoration", "underline"),
    9: ("text-decoration", "line-through"),
    39: ("fill", FOREGROUND),
} | {code: ("fill", color) for code, color in COLORS.items()}


def words(capture):
    """Each word with its row, column and style, so that no font can shift the grid."""
    row, column, style = 0, 0, {}
    for codes, text in re.findall(r"\x1b\[([\d;]*)m|([!-~]+|[\s\S])", capture):
        for code in map(int, codes.split(";") if codes else []):
            style = (
                style | dict([ATTRIBUTES[code]]) if code in ATTRIBUTES else style if code else {}
            )
        if text.strip():
            yield row, column, style, text
        column += sum(1 + (east_asian_width(each) in "WF") for each in text)
        if text == "\n":
            row, column = row + 1, 0


def draw(capture, columns):
    width, height = columns * CELL + 2 * MARGIN, (capture.count("\n") + 1) * ROW + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
        f'font-family="{FONT}" font-size="14" fill="{FOREGROUND}">',
        f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>',
    ]
    for row, column, style, text in words(capture):
        place = {"x": f"{MARGIN + column * CELL:.1f}", "y": MARGIN + row * ROW + 13}
        attributes = " ".join(f'{name}="{value}"' for name, value in (place | style).items())
        parts.append(f"<text {attributes}>{escape(text)}</text>")
    return "\n".join([*parts, "</svg>"])
