"""Each game's part in the commands that all games share: its `unit_columns` and its `turn`."""

from typing import Any

from fastsupply.cli import civilwar, colonial, eastfront

_BY_GAME = {"East Front": eastfront, "Civil War": civilwar, "colonial": colonial}


def commands_for(scenario: Any) -> Any:
    return _BY_GAME[scenario._game]
