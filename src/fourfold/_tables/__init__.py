"""Tables of counts, which can be added together and give their own metrics, but no intervals.

`ConfusionMatrix`, `Sweep` and `Counts` are what users hold. The other layers work on the plain
storage behind them, `ConfusionTable` and `ScoreTable`.
"""
