"""HTML as a tree of elements. Only the serialiser writes tags, so no name can become one."""

import base64
import io
from collections.abc import Iterable, Sequence
from typing import Union
from xml.etree.ElementTree import Element

from matplotlib.figure import Figure
from PIL import Image

from halox_plots.style import as_png

Content = Union[Element, str]
MOST_ROWS = 500


def tag(name: str, *contents: Content, css: str = "", **attributes: str) -> Element:
    element = Element(name, {**attributes, "class": css} if css else attributes)
    for content in contents:
        if not isinstance(content, str):
            element.append(content)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + content
        else:
            element.text = (element.text or "") + content
    return element


def note(text: str) -> Element:
    return tag("p", text, css="note")


def badge(text: str, tone: str) -> Element:
    """The tone is good, bad, warn or idle."""
    return tag("span", text, css=f"badge {tone}")


def folded(summary: str, *contents: Content) -> Element:
    return tag("details", tag("summary", summary), *contents)


def bullets(lines: Iterable[str], css: str = "") -> Element:
    return tag("ul", *(tag("li", line) for line in lines), css=css)


def table(headings: Sequence[str], rows: Sequence[Sequence[Content]], numbers: Iterable[int] = ()) -> Element:
    """`numbers` are the columns that are set flush right."""
    flush_right = set(numbers)

    def line(kind: str, cells: Sequence[Content]) -> Element:
        return tag("tr", *(tag(kind, cell, css="number" * (n in flush_right)) for n, cell in enumerate(cells)))

    body = tag("tbody", *(line("td", row) for row in rows[:MOST_ROWS]))
    rest = [note(f"The report has {len(rows) - MOST_ROWS:,} more.")] if len(rows) > MOST_ROWS else []
    return tag("div", tag("table", tag("thead", line("th", headings)), body), *rest, css="table")


def picture(figure: Figure, description: str) -> Element:
    """Sharp on a dense screen, and small through a palette."""
    drawn = Image.open(io.BytesIO(as_png(figure, 150))).convert("RGB")
    buffer = io.BytesIO()
    drawn.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(buffer, "PNG")
    source = "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
    return tag("img", src=source, alt=description, width=str(drawn.width), height=str(drawn.height))
