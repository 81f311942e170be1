"""Regret curves as a small SVG, one panel to a world."""

from __future__ import annotations

import math
from html import escape

from benchmarks.route_worlds import World

Curves = tuple[list[float], list[float]]  # the streak rule's, and Umpire's

_COLUMNS, _WIDTH, _HEIGHT, _HEADER = 3, 270, 170, 34
_LEFT, _TOP, _PLOT_WIDTH, _PLOT_HEIGHT = 34, 26, 200, 112
_INK, _FAINT, _SHADE, _RULE, _UMPIRE = "#24292f", "#57606a", "#fdf0d5", "#8c959f", "#0969da"


def plot(panels: dict[str, tuple[World, Curves]]) -> str:
    width, height = _COLUMNS * _WIDTH, _HEADER + math.ceil(len(panels) / _COLUMNS) * _HEIGHT
    top = 10 * math.ceil(max(curve[-1] for _, curves in panels.values() for curve in curves) / 10)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="11">',
        f'<rect width="{width}" height="{height}" fill="#ffffff"/>',
        _text(_LEFT, 20, "Grade lost against always picking the best arm, by run", _INK, 'font-size="13"'),
    ]
    for x, thickness, colour, label in (
        (470, 3, _RULE, "streak rule"),
        (580, 3, _UMPIRE, "Umpire"),
        (670, 12, _SHADE, "trouble"),
    ):
        parts.append(f'<rect x="{x}" y="{16 - thickness / 2}" width="18" height="{thickness}" fill="{colour}"/>')
        parts.append(_text(x + 24, 20, label, _INK))
    for index, (name, (world, curves)) in enumerate(panels.items()):
        row, column = divmod(index, _COLUMNS)
        parts.append(f'<g transform="translate({column * _WIDTH + _LEFT} {_HEADER + row * _HEIGHT + _TOP})">')
        parts += [*_panel(name, world, curves, top), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _panel(name: str, world: World, curves: Curves, top: int) -> list[str]:
    runs = len(curves[0])

    def x(run: int) -> float:
        return round(run / runs * _PLOT_WIDTH, 1)

    def y(lost: float) -> float:
        return round((1 - lost / top) * _PLOT_HEIGHT, 1)

    parts = [_text(0, -9, name, _INK, 'font-weight="bold"')]
    if trouble := world.during:
        parts.append(f'<rect x="{x(trouble.start)}" width="{x(len(trouble))}" height="{y(0)}" fill="{_SHADE}"/>')
    for lost in (0, top // 2, top):
        parts.append(f'<path d="M0 {y(lost)}H{_PLOT_WIDTH}" stroke="#d0d7de"/>')
        parts.append(_text(-6, y(lost) + 4, str(lost), _FAINT, 'text-anchor="end"'))
    parts += [_text(x(run), y(0) + 15, str(run), _FAINT, 'text-anchor="middle"') for run in (0, runs // 2, runs)]
    for curve, colour in zip(curves, (_RULE, _UMPIRE), strict=True):
        points = " ".join(f"{x(run)},{y(lost)}" for run, lost in enumerate([0.0, *curve]) if run % 20 == 0)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
    return parts


def _text(x: float, y: float, words: str, colour: str, more: str = "") -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" {more}>{escape(words)}</text>'
