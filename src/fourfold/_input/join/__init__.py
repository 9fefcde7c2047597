"""Match the rows of several sources, by id or by position.

`matching` says which rows are the same case. `truth` uses it for `truth_from=`, and `paired_models`
for the models of a comparison; each decides what to do about rows that do not match. `ids` makes
the ids of different sources comparable, and `order` checks that it is safe to match by position.
"""
