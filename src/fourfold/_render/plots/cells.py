"""The numbers in a heat map's cells, sized to fit whenever they are drawn."""

from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

DIGIT = 0.64
"""The width of a digit, as a share of the font size."""

_LARGEST, _SMALLEST_WITH_SHARE = 13, 7


@dataclass(frozen=True)
class Cell:
    """A text with what it may say."""

    text: Text
    count: str
    share: str


class Fitter(Artist):
    """Draws nothing, but sizes the cells' texts. Their room is known only after the layout."""

    zorder = 0  # before the texts

    def __init__(self, ax: Axes, cells: list[Cell]) -> None:
        super().__init__()
        self._ax, self._cells = ax, cells
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        """Fit the texts to the cells as they now are."""
        self.fit()

    def fit(self) -> None:
        """Give all cells one size of type, and their shares if those stay legible."""
        corners = self._ax.transData.transform([(0, 0), (1, 1)])
        wide, high = abs(corners[1] - corners[0]) * 72 / self._ax.figure.dpi
        counts = max((len(cell.count) for cell in self._cells), default=1)
        shares = max((len(cell.share) + 0.5 for cell in self._cells), default=1)  # % is wide
        size = min(0.8 * wide / (DIGIT * max(counts, shares)), high / 3.3)
        with_share = size >= _SMALLEST_WITH_SHARE
        if not with_share:
            size = min(0.88 * wide / (DIGIT * counts), high / 2)
        for cell in self._cells:
            both = with_share and cell.share
            cell.text.set_text(f"{cell.count}\n{cell.share}" if both else cell.count)
            cell.text.set_fontsize(min(max(size, 1), _LARGEST))
