"""A page as one HTML file. It holds no script, and its own policy forbids it to load anything."""

from __future__ import annotations

import html
from importlib.resources import files

from smithgit.reports.page import Bar, Chart, Figure, Page, Table

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
TAGGED = ("Severity", "Kind", "Phase")  # columns with a few fixed values
MAX_LABELS = 8  # below a chart over time
MAX_VALUES = 14  # above its columns; past that, only the highest has its value shown


def render(page: Page) -> str:
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{_text(page.title)}</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{_text(page.title)}</h1><p>{_text(page.subtitle)}</p></header>
<main>
<dl class="figures">{"".join(map(_figure, page.figures))}</dl>
<div class="charts">{"".join(_chart(chart, top) for chart, top in page.drawn)}</div>
{"".join(map(_table, page.tables))}
</main>
<footer>{"".join(f"<p>{_text(note)}</p>" for note in page.notes)}</footer>
</body>
</html>"""


def _figure(figure: Figure) -> str:
    label, value, note = map(_text, figure)
    return f"\n<div><dt>{label}</dt><dd><b>{value}</b>{note}</dd></div>"


def _chart(chart: Chart, top: float) -> str:
    bars, every = chart.bars, -(-len(chart.bars) // MAX_LABELS)
    if chart.over_time:
        highest = [bar.size for bar in bars].index(top)
        items = [
            _bar(bar, top, n % every == 0, n == highest or (bar.size and len(bars) <= MAX_VALUES))
            for n, bar in enumerate(bars)
        ]
    else:
        items = [_bar(bar, top, True, True) for bar in bars]
    shape = "columns" if chart.over_time else "bars"
    drawing = f'<ol class="{shape}">{"".join(items)}</ol>'
    return f"\n<figure><figcaption>{_text(chart.title)}</figcaption>{drawing}</figure>"


def _bar(bar: Bar, top: float, labelled: object, valued: object) -> str:
    label, value = _text(bar.label), _text(bar.value)
    return (
        f'\n<li title="{label}: {value}"><span>{label if labelled else ""}</span>'
        f'<div><i style="--size:{bar.size / top:.3f}"></i>'
        f"<b>{value if valued else ''}</b></div></li>"
    )


def _table(table: Table) -> str:
    head = "".join(f'<th scope="col">{_text(column)}</th>' for column in table.columns)
    rows = "".join(f"\n<tr>{''.join(map(_cell, table.columns, row))}</tr>" for row in table.rows)
    body = f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
    content = body if rows else f"<p>{_text(table.if_empty)}</p>"
    return f'\n<section><h2>{_text(table.title)}</h2><div class="card">{content}</div></section>'


def _cell(column: str, value: str) -> str:
    text = _text(value)
    if column in TAGGED:
        return f'<td><span class="tag" data-value="{text}">{text}</span></td>'
    return f'<td class="{"long" if len(value) > 24 else "short"}">{text}</td>'


def _text(text: str) -> str:
    return html.escape("".join(char if char.isprintable() else " " for char in text))
