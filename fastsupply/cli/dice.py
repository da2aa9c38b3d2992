"""Where a command's dice come from: a seed, or the player's own rolls."""

import hashlib
import json
import re

import numpy as np

from fastsupply.cli.output import say
from fastsupply.errors import ScenarioError, shown
from fastsupply.formats import document_of
from fastsupply.game.scenario import Scenario


def _digest(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data).hexdigest()


def chosen_seed(seed: int | None, scenario: Scenario, *command: object) -> int:
    """Return `seed` or, without one, make a seed from the scenario and command, so that each turn has its own dice."""
    if seed is None:
        text = json.dumps(
            [document_of(scenario, binary=True), command],
            sort_keys=True,
            default=lambda value: _digest(value) if isinstance(value, np.ndarray) else str(value),
        )
        seed = int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])
        say(f"rolling with --seed {seed}")
    return seed


def parse_rolls(text: str, highest: int) -> list[int]:
    """Read the rolls in `--dice`. They need no separators if every face of the die has one digit."""
    words = re.findall(r"[^,;\s]" if highest < 10 else r"[^,;\s]+", text)
    if not all(re.fullmatch("[0-9]{1,9}", word) and 1 <= int(word) <= highest for word in words):
        raise ScenarioError(f"--dice: {shown(text)} is not a list of rolls from 1 to {highest}")
    return [int(word) for word in words]
