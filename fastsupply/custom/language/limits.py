"""How large a rule set may be. docs/custom-reference.md lists these."""

from fastsupply.errors import ScenarioError

MAX_LENGTH = 10_000  # characters in an expression
MAX_DEPTH = 100  # as it is written
MAX_EXPANDED_DEPTH = 150  # with its definitions written out; Python's stack must hold this
MAX_EXPANDED_SIZE = 100_000
MAX_TOTAL_LENGTH = 200_000  # characters in all of a rule set's expressions
MAX_LEGS = MAX_GRADES = MAX_COST_TABLES = 256
MAX_DEFINITIONS = MAX_COST_KEYS = MAX_MARKERS = MAX_PROPERTIES = 1000
MAX_SIDES = MAX_WEATHERS = 100
MAX_DIGITS = 60  # above or below the line of a fraction
MAX_DENOMINATOR = 1_000_000  # common to a cost table
MAX_STACK = 10**18  # `at_least`, in the largest number that measures it and what each unit adds
MAX_CASES = 20_000  # into which one comparison is split
MAX_TOTAL_CASES = 100_000  # for one side, over all its comparisons and classes of unit


def at_most(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise ScenarioError(f"{what} is {count:,}, which is past the limit of {limit:,}")
