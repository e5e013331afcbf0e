"""Draws each contender's rate as a share of the limit's, in SVG."""

from collections.abc import Iterator
from html import escape

from bench.race.report import Heat, Report, number
from bench.race.verdict import TROUPE
from bench.race.workloads import LIMIT

_WIDTH, _BARS_LEFT, _BARS_WIDTH = 760, 140, 460
_ROW, _HEADING, _MARGIN = 17, 30, 12
_COLOURS = {TROUPE: "#0b63ce", LIMIT: "#57606a"}
_PEER_COLOUR = "#b4bcc6"


def _rates(heat: Heat) -> dict[str, float]:
    """Nothing for a workload that is not about rates, or has no limit."""
    rates = {name: each.figures["rate"].median for name, each in heat.results.items() if each.status == "ran"}
    return rates if LIMIT in rates and "rate" in heat.columns else {}


def _bars(rates: dict[str, float], top: int) -> Iterator[str]:
    for index, (name, rate) in enumerate(rates.items()):
        y = top + index * _ROW
        width = max(_BARS_WIDTH * rate / max(rates.values()), 1)
        colour = _COLOURS.get(name, _PEER_COLOUR)
        label = f"{rate / rates[LIMIT]:.2f} · {number(rate)}/s"
        yield f'<text x="{_BARS_LEFT - 8}" y="{y + 11}" text-anchor="end">{escape(name)}</text>'
        yield f'<rect x="{_BARS_LEFT}" y="{y}" width="{width:.1f}" height="{_ROW - 3}" fill="{colour}"/>'
        yield f'<text x="{_BARS_LEFT + width + 6:.1f}" y="{y + 11}">{label}</text>'


def svg(report: Report) -> str:
    parts: list[str] = []
    y = 0
    for heat in report.heats:
        if rates := _rates(heat):
            y += _HEADING
            parts.append(f'<text x="{_MARGIN}" y="{y - 7}" font-weight="bold">{escape(heat.title)}</text>')
            parts += _bars(rates, y)
            y += len(rates) * _ROW
    size = f'width="{_WIDTH}" height="{y + _MARGIN}" viewBox="0 0 {_WIDTH} {y + _MARGIN}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#1f2328">',
            "<title>Each contender's rate, as a share of the limit's and in records a second</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )
