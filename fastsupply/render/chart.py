"""A what-if's chances by turn, as an SVG line chart."""

import os
from collections.abc import Iterable, Iterator
from html import escape
from numbers import Integral
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import instance, listed
from fastsupply.errors import ScenarioError, located
from fastsupply.formats.files import checked_path, reporting_os_errors, write_atomically
from fastsupply.render.symbols import INK, PAPER
from fastsupply.render.view import printable
from fastsupply.whatif import Outcome
from fastsupply.wording import counted

# Each line has its own colour and dashes, so that lines which coincide, or are printed in grey, can be told apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#7b3294", "#8c6d31", "#999")
_DASHES = ("none", "9 5", "2 4")
MAX_LINES = 20
_USUAL_LINES = 8
_LEFT, _TOP, _WIDTH, _HEIGHT, _GAP, _ROW = 56, 92, 480, 170, 72, 20


def check_chart(path: Path, lines: int = 0) -> None:
    """Refuse a chart that cannot be drawn. Call this before a long run."""
    with located(path):
        if path.suffix.lower() != ".svg":
            raise ScenarioError("a chart's name must end in .svg")
        if lines > MAX_LINES:
            raise ScenarioError(f"a chart has room for {MAX_LINES} units, not {lines}")


def _text(x: float, y: float, words: str, anchor: str = "start", size: int = 12) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}">{escape(printable(words))}</text>'


def _colour(line: int) -> str:
    return _COLOURS[line % len(_COLOURS)]


def _stroke(line: int) -> str:
    return f'fill="none" stroke-width="2" stroke="{_colour(line)}" stroke-dasharray="{_DASHES[line % len(_DASHES)]}"'


def _panel(top: int, title: str, shares: NDArray[np.float64]) -> Iterator[str]:
    """`shares` is [turn, line]."""
    turns = len(shares)
    across = _LEFT + _WIDTH * (np.arange(turns) + 0.5) / turns
    yield _text(_LEFT, top - 12, title, size=14)
    for percent in range(0, 101, 25):
        y = top + _HEIGHT * (1 - percent / 100)
        yield f'<path d="M{_LEFT} {y:.1f}h{_WIDTH}" stroke="#dddddd"/>' + _text(_LEFT - 8, y + 4, f"{percent}%", "end")
    step = 1 if turns <= 20 else 5
    for turn in range(step, turns + 1, step):
        yield _text(across[turn - 1], top + _HEIGHT + 18, str(turn), "middle")
    yield _text(_LEFT - 8, top + _HEIGHT + 18, "turn", "end")
    for line, down in enumerate(top + _HEIGHT * (1 - shares.T)):
        points = [(f"{x:.1f}", f"{y:.1f}") for x, y in zip(across, down, strict=True)]
        yield f'<polyline points="{" ".join(map(",".join, points))}" {_stroke(line)}/>'
        if step == 1:
            yield from (f'<circle cx="{x}" cy="{y}" r="2.5" fill="{_colour(line)}"/>' for x, y in points)


def _most_in_doubt(outcome: Outcome) -> list[int]:
    """The units whose supply varies most, over worlds and turns."""
    scenario = outcome.scenario
    own = np.flatnonzero((scenario.units.side == outcome.side) & ~scenario.game.drawing.exempt(scenario))
    shares = np.mean([turn.probability[own] for turn in outcome.turns], axis=0)
    return sorted(own[np.argsort(abs(shares - 0.5), kind="stable")[:_USUAL_LINES]].tolist())


def _markup(outcome: Outcome, units: list[int]) -> str:
    exempt = outcome.scenario.game.drawing.exempt(outcome.scenario)
    unplotted = [f"{outcome.scenario.units.id[unit]} needs no supply" for unit in units if exempt[unit]]
    units = [unit for unit in units if not exempt[unit]]
    panels = {"Chance of supply": [turn.probability[units] for turn in outcome.turns]}
    for name in outcome.markers:
        panels[f"Chance of the {name} marker"] = [turn.markers[name][units] for turn in outcome.turns]
    names = [outcome.scenario.units.id[unit] for unit in units] + unplotted
    key = _LEFT + _WIDTH + 20
    title = outcome.scenario.title or "What-if"
    width = max(key + 56 + 8 * max(map(len, names), default=0), _LEFT + 9 * len(title))
    height = _TOP + max(len(panels) * (_HEIGHT + _GAP) - _GAP // 2, _ROW * len(names))
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' font-family="Helvetica, Arial, sans-serif" fill="{INK}">',
        f'<title>{escape(printable(title))}</title><rect width="{width}" height="{height}" fill="{PAPER}"/>',
        _text(_LEFT, 28, title, size=16),
        _text(_LEFT, 48, f"{outcome.side} supply in {counted(f'{outcome.worlds:,}', 'world')}"),
    ]
    for number, (name, shares) in enumerate(panels.items()):
        lines += _panel(_TOP + number * (_HEIGHT + _GAP), name, np.array(shares))
    for line, name in enumerate(names):
        y = _TOP + _ROW * line
        sample = f'<path d="M{key} {y}h32" {_stroke(line)}/>' if line < len(units) else ""
        lines.append(sample + _text(key + 40, y + 4, name))
    return "\n".join([*lines, "</svg>\n"])


def plot(outcome: Outcome, path: str | os.PathLike[str], *, units: Iterable[str | int] | str | None = None) -> None:
    """Chart each turn's chance of supply, and of each marker, as .svg: for `units`, or else the eight most in doubt."""
    instance("outcome", outcome, Outcome)
    path, every = checked_path(path), outcome.scenario.units
    if units is None:
        chosen = _most_in_doubt(outcome)
    else:
        names = [units] if isinstance(units, str | Integral) else listed("units", units, MAX_LINES)
        if not (chosen := list(dict.fromkeys(map(every.index, names)))):
            raise ScenarioError("units is empty; leave it out to chart those most in doubt")
    if others := [unit for unit in chosen if every.side[unit] != outcome.side]:
        raise ScenarioError(f"{every.id[others[0]]!r} is {every.side[others[0]]}, and this is {outcome.side} supply")
    check_chart(path)
    with located(path), reporting_os_errors(), write_atomically(path) as file:
        file.write(_markup(outcome, chosen).encode())
