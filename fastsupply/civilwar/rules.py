"""The game's sides, kinds of unit and optional rules."""

from dataclasses import dataclass

from fastsupply.values import Options

UNION = "union"
SIDES = (UNION, "confederate")
MAX_POINTS = 1_000_000
TRANSPORTS = ("river-transport", "naval-transport")
AFLOAT = (*TRANSPORTS, "naval")
STORES = ("depot", "supply-train", "army-hq")
HEADQUARTERS = ("army-hq", "headquarters")
STEPS = INCOME, MAINTENANCE, BROADCAST = ("income", "maintenance", "broadcast")
KINDS = ("combat", *STORES, "headquarters", "leader", "siege-train", "railway-repair", *AFLOAT)


@dataclass(frozen=True, kw_only=True)
class Rules(Options):
    """The limits and optional rules of a file's `[options]` table. docs/civil-war.md explains each one."""

    overland_limit: int = 3
    depot_limit: int = 10
    overland_anywhere: bool = False
    coast_needs_transport: bool = False
    either_bank_cuts: bool = False
    zoc_blocks: bool = False
