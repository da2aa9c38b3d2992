"""The questions that a file may leave open, and the user's answers to them."""

from typing import Any

from fastsupply.checks import choose, optional_table
from fastsupply.errors import ScenarioError

QUESTIONS = {
    "headings": {
        "none": "every cell is a hex",
        "top": "the top row is headings",
        "left": "the first column is headings",
        "both": "both are headings",
    },
    "repeats": {"all": "a hex has the terrain of every entry", "last": "a later entry replaces an earlier one"},
    "n": {"north": "N is the north side", "no": "N means no"},
    "ones": {"masks": "1 is the first direction of --exit-order", "flags": "1 means yes"},
    "lone-exits": {"join": "one exit joins two hexes", "drop": "both hexes must have the exit"},
    "river-pairs": {"banks": "it runs between the hexes of each pair", "course": "it flows from each hex to the next"},
    "river-ends": {"edge": "it runs on to the edge", "open": "supply may go round its end"},
}


class Readings:
    """`given` is None, or a dict from questions to answers."""

    def __init__(self, given: Any) -> None:
        self._answers: dict[str, str] = {}
        for key, answer in optional_table("readings", given).items():
            question = choose("reading", key, QUESTIONS)
            self._answers[question] = choose(f"reading of {question}", answer, QUESTIONS[question])

    def given(self, question: str) -> str | None:
        return self._answers.get(question)

    def settle(self, question: str, doubt: str) -> str:
        """The user's answer. Without one, the file is refused, and `doubt` says what in it raises the question."""
        if question not in self._answers:
            choices = (f"--reading {question}={answer} if {sense}" for answer, sense in QUESTIONS[question].items())
            raise ScenarioError(f"{doubt}. Pass {', or '.join(choices)}")
        return self._answers[question]
