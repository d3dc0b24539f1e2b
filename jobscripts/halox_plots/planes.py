"""Draws planes of snapshots, as stills or as an animation."""

from __future__ import annotations

import io
import math
from collections.abc import Iterable, Iterator

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from halox_plots import BadInput
from halox_plots.snapshots import Plane, Snapshot, Values
from halox_plots.style import BLUE, new_figure
from halox_plots.words import shortened

NOT_FINITE = "#19d219"  # A colour that neither map has.
MOST_PANELS = 6
LONGEST_TRUE_SHAPE = 8  # A longer plane is stretched, or it would be a hairline.
FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 100, 1000
ANIMATION_SHADES = 41  # Fewer shades make a far smaller GIF. An odd number gives zero its own.


Range = tuple[float, float]


def finite(values: Values) -> Values:
    """Values near the largest double count as overflow, since matplotlib cannot subtract them."""
    return np.where(np.abs(values) < 1e300, values, np.nan)


def range_of(planes: Iterable[Values]) -> Range:
    """Symmetric if the values have both signs, and never empty."""
    known = (values[~np.isnan(finite(values))] for values in planes)
    ends = [float(end) for values in known if values.size for end in (values.min(), values.max())]
    low, high = min(ends, default=0), max(ends, default=0)
    size = max(-low, high)
    if min(-low, high) > 0.01 * size:  # A slight undershoot should not cost half of the colours.
        return -size, size
    margin = (0.05 * size or 1) if high - low <= 1e-12 * size else 0
    return low - margin, high + margin


class Panel:
    """One field in one plane: a picture with a colour bar, or a line."""

    def __init__(self, figure: Figure, axes: Axes, field: str, plane: Plane, scale: Range, shades: int) -> None:
        self.axes, self.field, self.plane = axes, field, plane
        label, (low, high), across = shortened(field, 30), scale, plane.shown[0]
        axes.set_xlabel(across.name)
        if len(plane.shown) == 1:
            centres = [across.centre(index) for index in range(0, across.cells, plane.stride(across))]
            axes.plot(centres, np.zeros(len(centres)), ".-" if len(centres) < 50 else "-", color=BLUE)
            margin = 0.05 * (high - low)
            axes.set(xlim=across.ends, ylim=(low - margin, high + margin), ylabel=label)
            axes.grid()
            return
        up = plane.shown[1]
        colours = matplotlib.colormaps["RdBu_r" if low == -high else "inferno"].resampled(shades)
        image = axes.imshow(
            np.zeros((1, 1)),
            cmap=colours.with_extremes(bad=NOT_FINITE),
            vmin=low,
            vmax=high,
            origin="lower",
            extent=(*across.ends, *up.ends),
            aspect="auto",
            interpolation="nearest",
        )
        axes.set(ylabel=up.name, box_aspect=shape_of(plane))
        axes.spines[["top", "right"]].set_visible(True)
        thickness = 0.025 * max(1, shape_of(plane) / 0.7)
        figure.colorbar(image, cax=axes.inset_axes((1 + thickness, 0, thickness, 1)), label=label)

    def show(self, snapshot: Snapshot) -> None:
        values = finite(snapshot.read(self.field, self.plane))
        if self.axes.images:
            self.axes.images[0].set_data(values)
        else:
            self.axes.lines[0].set_ydata(values)
        time = "" if snapshot.time is None else f"t = {snapshot.time:.6g}, "
        lines = [f"{shortened(self.field, 30)} at {time}step {snapshot.step}", self.plane.text]
        self.axes.set_title("\n".join(filter(None, lines)), loc="left")


def shape_of(plane: Plane) -> float:
    """Height over width."""
    if len(plane.shown) == 1:
        return 0.5
    return min(max(plane.shown[1].length / plane.shown[0].length, 1 / LONGEST_TRUE_SHAPE), LONGEST_TRUE_SHAPE)


def lay_out(plane: Plane, scales: dict[str, Range], shades: int) -> tuple[Figure, list[Panel]]:
    width = min(6.6, 4.6 / shape_of(plane))
    columns = 1 if len(scales) == 1 else 2
    rows = math.ceil(len(scales) / columns)
    height = width * shape_of(plane) + 0.8 + 0.15 * bool(plane.text)
    figure, cells = new_figure(columns * max(width + 1.6, 5), rows * height, columns, rows)
    for spare in cells[len(scales) :]:
        spare.remove()
    return figure, [Panel(figure, axes, field, plane, scales[field], shades) for axes, field in zip(cells, scales)]


def plot_plane(snapshot: Snapshot, field: str, plane: Plane, chosen: Range | None) -> Figure:
    figure, (panel,) = lay_out(plane, {field: chosen or range_of([snapshot.read(field, plane)])}, shades=255)
    panel.show(snapshot)
    return figure


def animate(series: list[Snapshot], fields: list[str], plane: Plane, chosen: Range | None) -> bytes:
    """A GIF with a panel for each field. Planes are read twice, so that only one is in memory."""
    if len(fields) > MOST_PANELS:
        raise BadInput(f"an animation shows up to {MOST_PANELS} fields, not {len(fields)}; choose with --field")
    scales = {field: chosen or range_of(one.read(field, plane) for one in series) for field in fields}
    figure, panels = lay_out(plane, scales, ANIMATION_SHADES)

    def frames() -> Iterator[Image.Image]:
        for snapshot in series:
            for panel in panels:
                panel.show(snapshot)
            buffer = io.BytesIO()
            figure.savefig(buffer, format="rgba", dpi=100)
            figure.set_layout_engine("none")  # Or the picture would move as the title grows.
            yield Image.frombytes("RGBA", figure.canvas.get_width_height(), buffer.getvalue()).convert("RGB")

    drawn = frames()
    first = next(drawn)
    palette = palette_of(first)
    rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in drawn)
    durations = [FRAME_MILLISECONDS] * (len(series) - 1) + [LAST_FRAME_MILLISECONDS]
    gif = io.BytesIO()
    first.quantize(palette=palette, dither=Image.Dither.NONE).save(
        gif, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False
    )
    return gif.getvalue()


def palette_of(frame: Image.Image) -> Image.Image:
    """One for all frames, so that nothing flickers. Any frame has every shade, in its colour bar."""
    sample = frame.copy()
    sample.paste(NOT_FINITE, (0, 0, 8, 8))
    return sample.quantize(255, Image.Quantize.MAXCOVERAGE)
