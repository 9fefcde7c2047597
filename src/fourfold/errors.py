"""The one exception that bad input raises."""


class InputError(ValueError):
    """The input cannot be evaluated. The message names the cause and the remedy.

    Examples:
        >>> import fourfold as ff
        >>> try:
        ...     ff.evaluate([1, 0, 1], [1, 0])
        ... except ff.InputError as error:
        ...     print(error)
        y_true has 3 rows but y_pred has 2. Give one value for each case in both.
    """
