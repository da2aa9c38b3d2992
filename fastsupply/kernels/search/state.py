"""A solved position that can be edited.

All that a move changes, bar the units' own lists, lies in the run's memory, whose planes depend on the position
alone and not on the moves that led there. So a move can be undone either by the log, which is quick, or by the
opposite move, which lets the log be dropped.
"""

from fastsupply.kernels.run import Run
from fastsupply.kernels.spans import I32, I64
from fastsupply.kernels.structs import Struct, Variable

FRAME = 4  # words a move: the unit, the hex it left, the log's length and the count before it


class State(Struct):
    run: Run
    units: int  # the scenario's. After them come two that `threats` and `reliefs` try out.
    # By unit. `run.slots` says where each stands, which for a rider may be where its carrier does.
    hex: I32
    weight: I64
    read: I32  # the plane that says whether it is supplied
    roles: I64  # `role_words` words of bits. Bit n stands for plane n, and bit 0 wakes stages that read units directly.
    role_words: int
    carrier: I32  # or -1
    family: I32  # [unit, 2]: for a carrier, the part of `riders` that may come with it
    riders: I32
    read_planes: I32
    labelled: I32  # the stages that keep labels
    # The units in each hex, as the chains of a hash table; -1 ends a chain.
    first_unit: I32
    next_unit: I32
    count: Variable
    key: Variable
    # The moves made. Those below `logged_depth` have lost their part of the log.
    frames: I64
    depth: Variable
    logged_depth: Variable
    longest_move: int  # the most words that one move can add to the log
    # What the move in hand has done.
    moved_roles: I64
    changed_units: I32
    changes: Variable
    # The addresses of `push` and `pop`, so that users' compiled code need not compile them again.
    push: int
    pop: int
