"""Okabe and Ito's palette, which colour-blind readers can tell apart, and legible text colours."""

from typing import TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, to_rgb, to_rgba

from fourfold._kernels import Array
from fourfold._support.wording import quoted
from fourfold.errors import InputError

Rgb: TypeAlias = tuple[float, float, float]

CAUGHT = "#0072B2"
MISSED = "#D55E00"
FALSE_ALARM = "#E69F00"
GREY = "#8C8C8C"
GREEN = "#009E73"
OF_SWEEPS = (CAUGHT, "#CC79A7", GREEN, "#56B4E9", MISSED, FALSE_ALARM)
"""The colours of curves that share one Axes. The colours that mean errors come last."""

_BLUES = LinearSegmentedColormap.from_list(
    "fourfold", [(0, "#F5F8FB"), (0.35, "#9CC8E4"), (0.7, CAUGHT), (1, "#004A75")]
)
_MIN_CONTRAST = 4.5


def read_cmap(cmap: object) -> Colormap:
    """The colour map that `cmap=` gives or names. The default is a scale of blues."""
    if cmap is None:
        return _BLUES
    if isinstance(cmap, Colormap):
        return cmap
    if isinstance(cmap, str) and cmap in colormaps:
        return colormaps[cmap]
    raise InputError(
        f"cmap= cannot be {quoted(cmap)}. "
        "Use a Matplotlib Colormap or the name of one, such as 'Blues' or 'viridis'."
    )


def background(ax: Axes) -> Rgb:
    """The colour of an Axes where nothing is drawn, with any transparency laid over white."""
    color = np.ones(3)
    for patch in (ax.figure.figure.patch, ax.figure.patch, ax.patch):
        color = _composite_over(np.array(to_rgba(patch.get_facecolor())), color)
    return color[0], color[1], color[2]


def opaque(cmap: Colormap, behind: Rgb) -> Colormap:
    """A colour map blended with the colour `behind` it, so that contrast holds on any page."""
    return ListedColormap(_composite_over(cmap(np.arange(cmap.N)), np.array(behind)), cmap.name)


def ink(behind: Rgb, *, quiet: bool = False) -> str:
    """A text colour with a WCAG contrast of at least 4.5 against the colour `behind` it.

    Black or white always has that. If `quiet`, a grey is preferred.
    """
    greys = ("#6B6B6B", "#A6A6A6") if quiet else ()
    for color in (*greys, "#FFFFFF"):
        darker, lighter = sorted((_luminance(to_rgb(color)), _luminance(behind)))
        # The margin allows for colours being rounded to 8 bits.
        if (lighter + 0.05) / (darker + 0.05) >= _MIN_CONTRAST + 0.08:
            return color
    return "#000000"


def _composite_over(rgba: Array, behind: Array) -> Array:
    """The RGB colours seen when translucent RGBA colours lie over an opaque one."""
    alpha = rgba[..., 3:]
    return np.asarray(np.clip(rgba[..., :3] * alpha + behind * (1 - alpha), 0, 1))


def _luminance(color: Rgb) -> float:
    """The relative luminance of an sRGB colour, as WCAG 2 defines it."""
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
