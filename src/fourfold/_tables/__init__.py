"""Tables of counts. They add, and they know their own metrics and nothing above them.

`ConfusionMatrix`, `Sweep` and `Counts` are what users hold. The other layers work on the plain
storage behind them, `ConfusionTable` and `ScoreTable`.
"""
