"""From a saved game to a scenario's units and markers."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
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
from fastsupply.formats.vassal.roles import OWN_FACTS, Facts, Roles, fits
from fastsupply.formats.vassal.unit_ids import unit_ids
from fastsupply.game.contract import CellKind
from fastsupply.game.scenario import Scenario
from fastsupply.wording import counted, enumerated

OTHER_HEXES = "other hexes"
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
        if not any(board.has_grid for board in fitting[0].boards):
            raise ScenarioError(f"the module's map {shown(name)} has no grid")
    return fitting[0]


class Forces:
    def __init__(self, roles: Roles, save: Path, grid: Grid, missing: np.ndarray, *, hidden: bool) -> None:
        self._position, self.roles, self._save = Position(save, roles.module, hidden=hidden), roles, save
        self._map, self._grid, self._missing = _main_map(self._position.maps, roles.map), grid, missing
        self._hexes = Hexes(self._map, grid)
        self._units: list[tuple[Piece, int, dict[str, Any]]] = []
        self._marks: list[tuple[Piece, int, Spot, str]] = []
        uncovered, traits = list[str](), {name for piece in self._position.pieces for name in piece.traits}
        for piece in self._position.pieces:
            is_here = piece.point is not None and self._position.map_of(piece) is self._map
            spot = self._position.spot(piece) if is_here else Spot(OFFBOARD)
            with located(self._place_of(piece)):
                if not self._sort(piece, Facts(piece, spot.name or "", traits), spot if is_here else None):
                    uncovered.append(f"{shown(piece.name or piece.id)} in {escaped(spot.name or 'no hex')}")
        if uncovered:
            more = [f"{len(uncovered) - _MOST_NAMED:,} more"] if len(uncovered) > _MOST_NAMED else []
            raise ScenarioError(
                f"{save}: vassal.pieces does not cover {counted(len(uncovered), 'piece')} on the map:"
                f" {enumerated(uncovered[:_MOST_NAMED] + more)}. Give each a `unit` with a side, a `marker`, or `ignore = true`"
            )
        known = {*map(fold, traits), *OWN_FACTS}
        for name in dict.fromkeys(name for entry in roles.entries for name in entry.names if fold(name) not in known):
            warn(f"warning: vassal.pieces: no piece of {save} has the trait {shown(name)}{suggestion(name, known)}")

    def _place_of(self, piece: Piece) -> str:
        return f"{self._save}: the piece {shown(piece.name or piece.id)}"

    def _require_off_map(self, name: str, cause: str) -> None:
        if not fits(self.roles.off_map, name):
            raise ScenarioError(f"{cause}; if pieces there are out of play, add {shown(name)} to vassal.off_map")

    def _hex_in_play(self, piece: Piece, spot: Spot | None) -> int:
        """-1 if the piece is out of play."""
        if piece.map and not self._position.map_of(piece):
            self._require_off_map(piece.map, f"it is on the map {shown(piece.map)}, which the module lacks")
        if spot is None or fits(self.roles.off_map, spot.name or ""):
            return -1
        if (hex := self._hex_of(spot)) < 0:
            place = shown(spot.name) if spot.name else "a part of the map with no hex grid"
            name = OTHER_HEXES if spot.grid else spot.name or OFFBOARD
            self._require_off_map(name, f"it is in {place}, which is no hex or place of the scenario")
        return hex

    def _sort(self, piece: Piece, facts: Facts, spot: Spot | None) -> bool:
        """Note a piece as a unit or a marker. Returns False if it may be in play, and nothing says what it is."""
        entries = [entry for entry in self.roles.entries if entry.applies_to(facts)]
        if (role := next((entry for entry in entries if entry.gives_role), None)) is None:
            with suppress(ScenarioError):
                return self._hex_in_play(piece, spot) < 0
            return False
        if role.ignore:
            return True
        hex = self._hex_in_play(piece, spot)
        if role.unit:
            keys = {fold(key): (key, value) for entry in reversed(entries) for key, value in entry.unit.items()}
            values = {
                key: _Text(facts.fill(value)) if isinstance(value, str) and "$" in value else value
                for key, value in keys.values()
            }
            self._units.append((piece, hex, values))
        elif role.marker and spot is not None and hex >= 0:
            self._marks.append((piece, hex, spot, role.marker))
        return True

    def _hex_of(self, spot: Spot) -> int:
        if spot.grid is not None:
            hex = self._hexes.of(spot, spot.grid.cell_at(spot.point))
        else:
            hex = next(
                (self._grid.index(name) for name in self._grid.places if fold(name) == fold(spot.name or "")), -1
            )
        return -1 if hex < 0 or self._missing.item(hex) else hex

    def rows(self, properties: Mapping[str, CellKind], own: Mapping[str, Mapping[str, Any]]) -> list[PlacedTable]:
        """As a document's `[[units]]`. One that is hidden or out of play is off the map if it is among its `own`."""
        keys = ("id", "hex", *(key for entry in self.roles.entries for key in entry.unit))
        columns, kinds = dict.fromkeys(map(fold, keys), True), {**UNIT_CELLS, **properties}
        rows: dict[str, PlacedTable] = {}
        for piece, hex, values in self._units:
            row = rows[piece.id] = PlacedTable({}, self._place_of(piece), columns)
            with located(row.place):
                for key, value in ((key, value) for key, value in values.items() if value != ""):
                    name = next((name for name in kinds if fold(name) == fold(key)), key)
                    row[name] = typed(name, str(value), kinds) if isinstance(value, _Text) else value
            row.update({"hex": self._grid.label(hex)} if hex >= 0 else {})
        seen = [(piece, rows[piece.id].get("id")) for piece, _, _ in self._units]
        ids = unit_ids(seen, self._position.hidden, self.roles.ids, own)
        for number, id in ids.items():
            if number not in rows:  # nothing is taken from a hidden piece
                kept = {key: value for key, value in own[id].items() if fold(key) not in ("id", "hex")}
                rows[number] = PlacedTable(kept, f"the unit {shown(id)}", columns)
            rows[number]["id"] = id
        listed = {number: row for number, row in rows.items() if "hex" in row or row["id"] in own}
        self.roles = replace(self.roles, ids={number: ids[number] for number in listed})
        return [*listed.values()]

    def marked(self, scenario: Scenario[Any]) -> Scenario[Any]:
        """Each marker that the table names is just where its pieces are."""
        masks, grid = scenario.marker_masks(), self._grid
        with located("vassal.pieces"):
            places = {
                choose("marker", entry.marker, masks): list[Any]() for entry in self.roles.entries if entry.marker
            }
        for piece, hex, spot, marker in self._marks:
            name = choose("marker", marker, masks)
            with located(self._place_of(piece)):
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
