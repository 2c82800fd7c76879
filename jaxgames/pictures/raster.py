"""Our own SVG drawings as pixels, for videos."""

import functools
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from jaxgames.pictures.svg import Drawing

SIDE = 512
_ZOOM, _SAMPLES = 1.6, 2  # Pillow does not smooth a shape's edge, so it draws larger first.


def frame(drawing: Drawing) -> np.ndarray:
    """uint8[SIDE, SIDE, 3]. A video needs one size, and a drawing's varies during a game."""
    scale = _SAMPLES * min(_ZOOM, SIDE / max(drawing.width, drawing.height))
    ground, *shapes = ElementTree.fromstring(f"<g>{drawing.shapes}</g>")
    image = Image.new("RGB", (_SAMPLES * SIDE,) * 2, ground.get("fill"))
    for shape in shapes:
        _draw(ImageDraw.Draw(image), shape, scale)
    return np.array(image.reduce(_SAMPLES))


def _draw(pen: ImageDraw.ImageDraw, shape: ElementTree.Element, scale: float) -> None:
    def length(name: str, default: float = 0) -> float:
        return scale * float(shape.get(name, default))

    x, y, stroke = length("x") + length("cx"), length("y") + length("cy"), shape.get("stroke")
    fill, width = shape.get("fill") if stroke is None else None, round(length("stroke-width", 1))
    if shape.tag == "rect":
        pen.rounded_rectangle((x, y, x + length("width"), y + length("height")), length("rx"), fill)
    elif shape.tag == "circle":
        radius = length("r") + length("stroke-width") / 2
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill, stroke, width)
    elif shape.tag == "path":
        for *start, way, size in re.findall(r"M(\d+) (\d+)([hv])(\d+)", shape.get("d", "")):
            ends = np.array([start, start], int) + np.outer([0, int(size)], [way == "h", way == "v"])
            pen.line((scale * ends).ravel().tolist(), stroke, width)
    else:
        style = "Mono" if shape.get("font-family") else "-Bold" if shape.get("font-weight") else ""
        font = _font(style, length("font-size", 11.5))  # This font is wider than a browser's.
        pen.text((x, y), shape.text or "", fill, font, "ms" if shape.get("text-anchor") else "ls")


@functools.lru_cache(64)
def _font(style: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), f"fonts/ttf/DejaVuSans{style}.ttf"), size)
