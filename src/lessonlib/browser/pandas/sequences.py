"""Format an Index or a pandas array as text, with pandas' line wrapping."""

from typing import Any

from lessonlib.browser.pandas.display import get_display_option

MAX_ITEM_COUNT = 100  # pandas truncates a longer sequence


def format_index(labels: list[Any], dtype: Any, name: object) -> str:
    text = "Index(" + format_items(labels, indent=len("Index("), justify=dtype.kind != "O")
    attributes = [f"dtype='{dtype}'"] + [f"name={name!r}"] * (name is not None)
    attributes += [f"length={len(labels)}"] * (len(labels) > MAX_ITEM_COUNT)
    for attribute in attributes:
        if len(text.rpartition("\n")[2]) + len(attribute) + (
            attribute is not attributes[-1]
        ) > get_display_option("width"):
            text = text.rstrip() + "\n" + " " * len("Index(")
        text += f"{attribute}, "
    return text[:-2] + ")"


def format_items(items: list[Any], *, indent: int, justify: bool) -> str:
    """Format the bracketed `items` of an index or an array, up to where its dtype begins."""
    is_truncated = len(items) > MAX_ITEM_COUNT
    runs = [[*map(repr, run)] for run in ([items[:10], items[-10:]] if is_truncated else [items])]
    if justify and (is_truncated or len(", ".join(runs[0])) >= get_display_option("width")):
        width = max(len(item_text) for run in runs for item_text in run)
        runs = [[item_text.rjust(width) for item_text in run] for run in runs]
    if len(items) < 2:
        return f"[{''.join(runs[0])}], "
    margin = " " * (indent + 1)
    lines: list[str] = []
    for run in runs:
        lines += [f"{margin}..."] * bool(lines) + [margin]
        for count, item_text in enumerate(run, 1):
            is_last = run is runs[-1] and count == len(run)
            line_width = len(lines[-1].rstrip()) + bool(lines[-1].strip())
            if line_width + len(item_text) + (2 if is_last else 1) >= get_display_option("width"):
                lines.append(margin)
            lines[-1] += item_text if is_last else f"{item_text}, "
    text = "\n".join(line.rstrip() for line in lines) + "],"
    return (
        "["
        + text[len(margin) :]
        + (f"\n{' ' * indent}" if len(text) + 1 > get_display_option("width") else " ")
    )
