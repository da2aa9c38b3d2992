"""From a saved game to a scenario's units and markers."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import hex_mask
from fastsupply.board.steps import step_flags
from fastsupply.checks import choose
from fastsupply.errors import ScenarioError, escaped, fold, located, shown, suggestion, warn
from fastsupply.formats.csv_file import UNIT_CELLS, typed
from fastsupply.formats.table import PlacedTable
from fastsupply.formats.vassal.hexes import Hexes
from fastsupply.formats.vassal.module import OFFBOARD, Map, Spot
from fastsupply.formats.vassal.pieces import Piece, Position
from fastsupply.formats.vassal.roles import Entry, Roles, described, fits, traits_named, with_traits
from fastsupply.game.contract import CellKind
from fastsupply.game.scenario import Scenario
from fastsupply.wording import counted, enumerated

_MOST_NAMED = 8


def _main_map(maps: list[Map], name: str | None) -> Map:
    with located("vassal.map"):
        if name is not None:
            name = choose("map", name, [each.name for each in maps])
        fitting = [
            each for each in maps if (each.name == name if name else any(board.has_hexes for board in each.boards))
        ]
        if len(fitting) > 1 or not fitting:
            choices = enumerated([shown(each.name) for each in fitting or maps], "or")
            raise ScenarioError(f"say which of the module's maps the scenario is, as one of {choices}")
    return fitting[0]


class Forces:
    def __init__(self, roles: Roles, save: Path, grid: Grid, missing: np.ndarray, *, hidden: bool) -> None:
        self._position, self._roles, self._save = Position(save, roles.module, hidden=hidden), roles, save
        self._map, self._grid, self._missing = _main_map(self._position.maps, roles.map), grid, missing
        self._hexes = Hexes(self._map, grid)
        self._units: list[tuple[Piece, int, dict[str, Any]]] = []
        self._marks: list[tuple[Piece, int, Spot, str]] = []
        uncovered, known = list[str](), {"id", "name", "image", "hex"}
        for piece in self._position.pieces:
            is_here = piece.point is not None and self._position.map_of(piece) is self._map
            spot = self._position.spot(piece) if is_here else Spot(OFFBOARD)
            facts = {fold(key): value for key, value in reversed(piece.traits.items())}
            facts |= {"id": piece.id, "name": piece.name, "image": piece.image, "hex": spot.name or ""}
            known |= facts.keys()
            with located(f"{save}: {described(piece.name, piece.id)}"):
                if not self._sort(piece, facts, spot if is_here else None):
                    uncovered.append(f"{shown(piece.name or piece.id)} in {escaped(spot.name or 'no hex')}")
        if uncovered:
            more = [f"{len(uncovered) - _MOST_NAMED:,} more"] if len(uncovered) > _MOST_NAMED else []
            raise ScenarioError(
                f"{save}: vassal.pieces does not cover {counted(len(uncovered), 'piece')} on the map:"
                f" {enumerated(uncovered[:_MOST_NAMED] + more)}. Give each a `unit` with a side, a `marker`, or `ignore = true`"
            )
        for name in dict.fromkeys(
            name for entry in roles.entries for name in traits_named(entry) if fold(name) not in known
        ):
            warn(f"warning: vassal.pieces: no piece of {save} has the trait {shown(name)}{suggestion(name, known)}")

    def _sort(self, piece: Piece, facts: Mapping[str, str], spot: Spot | None) -> bool:
        """Note a piece as a unit or a marker. Returns False if it is in play, and nothing says what it is."""
        entries = [entry for entry in self._roles.entries if entry.applies_to(facts)]
        role: Entry | None = next((entry for entry in entries if entry.gives_role), None)
        if role is not None and role.ignore:
            return True
        is_off = spot is None or fits(self._roles.off_map, spot.name or "")
        hex = -1 if spot is None or is_off else self._hex_of(spot)
        if spot is not None and hex < 0 and not is_off:
            name = OFFBOARD if spot.grid or not spot.name else spot.name
            if not (is_off := fits(self._roles.off_map, name)) and role is not None:
                place = shown(spot.name) if spot.name else "a part of the map with no hex grid"
                raise ScenarioError(
                    f"it is in {place}, which is no hex or place of the scenario; if pieces there are out of play,"
                    f" add {shown(name)} to vassal.off_map"
                )
        if role is not None and role.unit:
            keys = {fold(key): (key, value) for entry in reversed(entries) for key, value in entry.unit.items()}
            values = {
                key: _Text(with_traits(value, facts)) if isinstance(value, str) and "$" in value else value
                for key, value in keys.values()
            }
            self._units.append((piece, hex, values))
        elif role is not None and role.marker and spot is not None and not is_off:
            self._marks.append((piece, hex, spot, role.marker))
        return role is not None or is_off

    def _hex_of(self, spot: Spot) -> int:
        if spot.grid is not None:
            hex = self._hexes.of(spot, spot.grid.cell_at(spot.point))
        else:
            hex = next(
                (self._grid.index(name) for name in self._grid.places if fold(name) == fold(spot.name or "")), -1
            )
        return -1 if hex < 0 or self._missing.item(hex) else hex

    def rows(self, properties: Mapping[str, CellKind], known: Collection[str]) -> list[PlacedTable]:
        """As a document's `[[units]]`. A unit that is off the map is left out, unless its id is `known`."""
        columns = dict.fromkeys(
            map(fold, ("id", "hex", *(key for entry in self._roles.entries for key in entry.unit))), True
        )
        rows, kinds = [], {**UNIT_CELLS, **properties}
        for piece, hex, values in self._units:
            row = PlacedTable({}, f"{self._save}: {described(piece.name, piece.id)}", columns)
            with located(row.place):
                for key, value in ((key, value) for key, value in values.items() if value != ""):
                    name = next((name for name in kinds if fold(name) == fold(key)), key)
                    row[name] = typed(name, str(value), kinds) if isinstance(value, _Text) else value
            row["id"] = escaped(str(row.get("id", piece.name or piece.id)))[:160]
            rows.append(row)
            row.update({"hex": self._grid.label(hex)} if hex >= 0 else {})
        counts = Counter(fold(row["id"]) for row in rows)
        for row, (piece, _, _) in zip(rows, self._units, strict=True):
            row["id"] += f" #{escaped(piece.id)[:32]}" if counts[fold(row["id"])] > 1 else ""
        return [row for row in rows if "hex" in row or row["id"] in known]

    def marked(self, scenario: Scenario[Any]) -> Scenario[Any]:
        """Each marker that the table names is just where its pieces are."""
        masks, grid = scenario.marker_masks(), self._grid
        with located("vassal.pieces"):
            places = {
                choose("marker", entry.marker, masks): list[Any]() for entry in self._roles.entries if entry.marker
            }
        for piece, hex, spot, marker in self._marks:
            name = choose("marker", marker, masks)
            with located(f"{self._save}: {described(piece.name, piece.id)}"):
                places[name] += [hex] if masks[name].ndim == 2 else [ends := self._hexes.hexside(spot), ends[::-1]]
        changed = {
            name: hex_mask(grid, np.array(found, np.int64))
            if masks[name].ndim == 2
            else step_flags(grid, np.array(found, np.int64).reshape(-1, 2))
            for name, found in places.items()
        }
        return scenario.with_markers(changed) if changed else scenario


class _Text(str):
    """A value that came from a piece's traits, and is read as a spreadsheet's cell would be."""
