"""Which rows of a text table are comments.

A row that starts with "#" may be a case: `#1` is an id, `#cats` a tweet and `#` a token. So the
test depends on which mistake would do harm.

| First cell       | `starts_with_hash` | `may_be_comment`           | `is_marked_as_comment` |
|------------------|--------------------|----------------------------|------------------------|
| `# a note`       | yes                | yes                        | yes                    |
| `#note` or `#1`  | yes                | unless it is of full width | no                     |
| `#`              | no                 | yes                        | no                     |

The first two only keep a row out of a guess, and so can be generous. The third lets a row above the
header go uncounted, and so is strict. Below the header, `CarefulParser` also compares the row with
the cases.
"""

from collections.abc import Sequence


def starts_with_hash(row: Sequence[str]) -> bool:
    """Whether a row's first cell is "#" followed by text, which makes it an unlikely header."""
    return row[0].startswith("#") and row[0] != "#"


def is_marked_as_comment(row: Sequence[str]) -> bool:
    """Whether a row starts with "#" and a space, as a label such as `#1` does not."""
    return row[0].startswith("# ")


def may_be_comment(row: Sequence[str], width: int) -> bool:
    """Whether a row is too like a comment to serve as an example of a table's cases.

    `width` is the table's number of columns.
    """
    if row[0] == "#":
        return True
    if len(row) == width:
        return is_marked_as_comment(row)
    return starts_with_hash(row)


def without_comment_mark(row: list[str]) -> list[str]:
    """A row without the "# " that NumPy writes before a header."""
    if not is_marked_as_comment(row):
        return row
    return [row[0].removeprefix("# ").strip(), *row[1:]]
