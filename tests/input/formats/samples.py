"""Small tables whose counts are known, and ways to save them."""

import xlsxwriter
from running import as_json, write

HEADER = ["truth", "pred"]
PETS = [["cat", "cat"], ["cat", "cat"], ["cat", "dog"], ["dog", "dog"], ["dog", "cat"]] + 2 * [
    ["dog", "dog"]
]
PET_CELLS = {("cat", "cat"): 2, ("cat", "dog"): 1, ("dog", "cat"): 1, ("dog", "dog"): 3}


def text(rows=PETS, header=HEADER, sep=",", end="\n"):
    """A table as delimited text, without any quoting."""
    return "".join(sep.join(map(str, row)) + end for row in [header, *rows])


def cells(report):
    """A JSON report's confusion matrix, as a count for each (truth, prediction)."""
    return {(cell["true"], cell["pred"]): cell["count"] for cell in report["matrix"]}


def report_on(content, flags=""):
    """Save `content` as a file, and return the JSON report on it."""
    return as_json(f"report {write(content)} {flags}")


def workbook(name="a.xlsx", top=0, left=0, **sheets):
    """Save sheets of rows, below `top` empty rows and after `left` empty columns."""
    with xlsxwriter.Workbook(name) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for place, row in enumerate(rows, top):
                for column, value in enumerate(row, left):
                    if value == "#N/A":
                        sheet.write_formula(place, column, "=NA()", None, value)
                    else:
                        sheet.write(place, column, value)
    return name
