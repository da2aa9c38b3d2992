"""What a roll's stage knows, and the words that it keeps.

The keys of all its commands are numbered together, so that a key comes after any that feeds its relays. Keys that feed
each other lie side by side, and form a *knot*. A *question* is one way in which a unit may ask to be served by a command.
"""

from fastsupply.kernels.compiler import inline
from fastsupply.kernels.frontiers import Frontier
from fastsupply.kernels.graphs import NodeGraph
from fastsupply.kernels.ripples import Ripples
from fastsupply.kernels.run import Run
from fastsupply.kernels.spans import I32, I64, U8, rest
from fastsupply.kernels.structs import Struct, Variable

# A choice tests the plane TEST or, if that is negative, whether question `~TEST` has been answered within BOUND.
# ASKS has a bit for each question that it may lead to, by its number modulo 64.
TEST, BOUND, YES, NO, ASKS, CHOICE = range(6)
PASSES, FAILS = -1, -2  # in place of a next choice


class Question(Struct):
    number: int
    limit: int  # no choice tells higher costs apart
    near: NodeGraph
    distance: int  # or 0, if a unit must stand in the leg itself
    costs: int  # where its answers lie, by unit: the cost plus one, or 0


class Chain(Struct):
    """A command."""

    # By model.
    leads: I32
    follows: I32
    limits: I64
    starts: I32  # a relay's first choice
    graph: NodeGraph
    ripples: Ripples
    departure: int  # the plane of the starts that may be left, or NOTHING for all
    questions: list[Question]
    is_boundless: int  # a change far from every hex that a search has looked at may matter to it
    # Where its words lie, by unit. A list holds each unit plus one, and ends at 0.
    started: int  # its slot plus one, or 0 if it is no start
    next_follower: int
    next_leader: int


class Muster(Struct):
    choices: I64
    tests: I32  # by model, the first choice
    may_lead: U8  # by model
    chains: list[Chain]
    answers: I64  # by question, its `costs`
    # By key.
    chain_of: I32
    knot: I32  # [key, 2]: the keys of its knot, which are none if it does not feed itself
    exists: I64
    # Planes. The first holds a bit for each unit that passes, and the stage's other words follow.
    output: int
    goals: int  # empty between searches
    members: int
    tested: I32  # the planes of choices that can change
    barriers: I32
    # Where its words lie, in this order. By key: a box, which holds every hex where a change could alter its answers.
    boxes: int
    first_follower: int
    first_leader: int
    # By unit: the model by which it is listed plus one, and the questions that it asks.
    listed: int
    asks: int


class Clerk(Struct):
    """One run's own memory."""

    shared = ("members",)
    unset = ("touched", "old", "window", "wanted", "nearby")

    members: I32
    is_kept: int  # repairs will follow, so every unit must be listed and every box known
    waiting: I64  # a bit for each key that must be searched; zero between calls
    # The words that a repair has changed.
    is_repair: Variable
    noted: U8
    touched: I32
    old: I64
    count: Variable
    # For one search.
    window: I64
    frontier: Frontier
    wanted: I32  # pairs of a unit and the slot of a hex that would serve it
    nearby: I32
    left: Variable
    right: Variable
    low: Variable
    high: Variable


@inline
def words_of(muster: Muster, run: Run) -> I64:
    return rest(run.memory, muster.output * run.strips.size)


@inline
def put(clerk: Clerk, words: I64, index: int, value: int) -> None:
    """Set one of the stage's words. A repair logs each once, however often it changes."""
    if clerk.is_repair and words[index] != value and not clerk.noted[index]:
        count = clerk.count
        clerk.noted[index], clerk.touched[count], clerk.old[count], clerk.count = 1, index, words[index], count + 1
    words[index] = value
