"""Pictures of tables. Matplotlib is imported only when one is drawn."""

from fourfold._render.plots.figure import picture, plot

__all__ = ["picture", "plot"]
