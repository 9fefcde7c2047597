"""Print the API reference from the docstrings. `make docs` writes it to docs/api.md."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator

import fourfold as ff

ORDER = ("evaluate", "Report", "compare", "Comparison", "choose_threshold", "Decision", "sample")
INTRODUCTION = """# API reference

`make docs` writes this page from the docstrings. [`fourfold.compat`](compat.md) has its own.

```pycon
>>> from fourfold import *
```"""


def signature(name: str, function: Callable[..., object]) -> str:
    """A call with its defaults. The editor shows the types."""
    parameters = inspect.signature(function).parameters.values()
    public = [p.replace(annotation=p.empty) for p in parameters if not re.match("_|self$", p.name)]
    return f"`{name}{inspect.Signature(public)}`"


def as_markdown(docstring: str) -> Iterator[str]:
    """The paragraphs of a docstring in Google's style."""
    text, *sections = re.split(r"^([A-Z]\w+):\n", inspect.cleandoc(docstring), flags=re.MULTILINE)
    yield text.strip()
    for title, indented in zip(sections[::2], sections[1::2], strict=True):
        body = textwrap.dedent(indented).strip()
        if title == "Examples":
            yield f"```pycon\n{body}\n```"
        elif title == "Returns":
            yield f"**Returns:** {body}"
        else:
            yield f"**{'Arguments' if title == 'Args' else title}:**"
            yield re.sub(r"(?m)^(\w+):", r"- `\1`:", body).replace("\n    ", "\n  ")


def entry(name: str) -> Iterator[str]:
    """A function, or a class with its members."""
    value = getattr(ff, name)
    yield f"## {name}"
    if inspect.isfunction(value) or value in (ff.ConfusionMatrix, ff.Counts):
        yield signature(name, value)
    yield from as_markdown(value.__doc__)
    is_ours = inspect.isclass(value) and not issubclass(value, Exception)
    for title, member in inspect.getmembers(value) if is_ours else ():
        if value is ff.Comparison and title not in vars(value):
            continue  # it shares these with Report
        if not title.startswith("_") and (callable(member) or isinstance(member, property)):
            yield f"### {name}.{title}"
            if callable(member):
                yield signature(title, member)
            yield from as_markdown(member.__doc__)


def reference() -> str:
    """The whole page."""
    names = [*ORDER, *sorted(set(ff.__all__) - set(ORDER), key=str.lower)]
    contents = " · ".join(f"[{name}](#{name.lower()})" for name in names)
    return "\n\n".join([INTRODUCTION, contents, *(part for n in names for part in entry(n))]) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
