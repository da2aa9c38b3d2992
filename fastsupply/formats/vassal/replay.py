"""Play the commands of a saved game or a log, as far as they place pieces. Chat, notes and all else are passed over."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from fastsupply.errors import ScenarioError
from fastsupply.formats.vassal.module import Map
from fastsupply.formats.vassal.sequences import tokens
from fastsupply.formats.vassal.traits import Traits, chain

MAX_DEPTH = 200  # of commands within commands
Place = tuple[str, int, int]  # a map's name, and a point on it


def commands(text: str, depth: int = 0) -> Iterator[str]:
    if depth > MAX_DEPTH:
        raise ScenarioError(f"its commands are nested past the limit of {MAX_DEPTH}")
    if (parts := tokens(text, "\x1b"))[0] != text:
        for part in parts:
            yield from commands(part, depth + 1)
    elif text.startswith("LOG\t"):
        yield from commands(text.removeprefix("LOG\t"), depth + 1)
    else:
        yield text


class Thing:
    """A piece, a stack or a deck. It lies in a `pile` or at a `place`, or else is on no map."""

    def __init__(self, id: str, kinds: list[str]) -> None:
        self.id, self.kinds, self.states = id, kinds, list[str]()
        self.is_deck = kinds[-1].startswith("deck;")
        self.is_pile = self.is_deck or kinds[-1] == "stack"
        self.place: Place | None = None
        self.pile: Thing | None = None
        self.members: list[Thing] = []
        self.is_face_down = False

    @property
    def where(self) -> Place | None:
        return (self.pile or self).place

    @property
    def traits(self) -> Traits:
        return Traits(self.kinds, self.states)


class Game:
    def __init__(self, maps: Sequence[Map], text: str) -> None:
        self.maps = {name: each for each in reversed(maps) for name in (each.id, each.name)}
        self.things: dict[str, Thing] = {}
        self._lying = defaultdict[Place, list[Thing]](list)
        for number, command in enumerate(commands(text), 1):
            try:
                self._play(command)
            except ScenarioError:
                raise
            except (ValueError, IndexError):  # its text could hold anything, and is not shown
                raise ScenarioError(f"its command {number:,} is damaged") from None

    def _play(self, command: str) -> None:
        kind, rest = command[:2], command[2:]
        if kind == "+/":
            id, kinds, state = tokens(rest, "/")[:3]
            if id in self.things:
                self._put(self.things[id], None)
            self.things[id] = Thing(id, chain(kinds))
            self._set(self.things[id], state)
        elif kind == "-/" and rest in self.things:
            self._put(self.things.pop(rest), None)
        elif kind == "D/" and (fields := tokens(rest, "/"))[0] in self.things:
            self._set(self.things[fields[0]], fields[1], *fields[2:3])
        elif kind == "M/" and (fields := tokens(rest, "/"))[0] in self.things:
            under, _, _, _, _, *player = fields[4:]
            self._move(self.things[fields[0]], self._place(fields[1:]), self.things.get(under), "".join(player[:1]))
        elif command == "begin_save":
            self.things.clear()
            self._lying.clear()
        elif (name := command.partition("\t")[0]).endswith("BoardPicker") and name.removesuffix(
            "BoardPicker"
        ) in self.maps:
            self.maps[name.removesuffix("BoardPicker")].chosen = command

    def _place(self, fields: list[str]) -> Place | None:
        name, x, y = fields[:3]
        if max(len(x), len(y)) > len(str(-(2**31))):
            raise ValueError
        return None if name == "null" else (self.maps[name].name if name in self.maps else name, int(x), int(y))

    def _put(self, thing: Thing, place: Place | None, pile: Thing | None = None) -> None:
        with suppress(ValueError):
            (thing.pile.members if thing.pile else self._lying[thing.place] if thing.place else []).remove(thing)
        thing.place, thing.pile = place, pile
        (pile.members if pile else self._lying[place] if place else []).append(thing)

    def _set(self, thing: Thing, state: str, old: str | None = None) -> None:
        """With the `old` state, only what the change itself altered is taken from the new one."""
        if thing.is_pile:
            return self._set_pile(thing, tokens(state, ";", 5), None if old is None else tokens(old, ";"))
        states = chain(state)
        if len(states) != len(thing.kinds):
            raise ValueError
        if old is not None:
            kept = zip(states[:-1], chain(old), thing.states, strict=False)
            states = [*(now if new == before else new for new, before, now in kept), states[-1]]
        thing.states, place = states, self._place(tokens(states[-1], ";"))
        # A piece keeps to its stack unless it goes to another map.
        if thing.pile is None or (place is not None and place[0] != (thing.where or (None,))[0]):
            self._put(thing, place)

    def _set_pile(self, pile: Thing, fields: list[str], old: list[str] | None) -> None:
        ids = tokens(fields[4], ",") if pile.is_deck else fields[3:]
        if old is not None and not pile.is_deck:
            ids += [member.id for member in pile.members if member.id not in ids and member.id not in old[3:]]
        for member in list(pile.members):
            self._put(member, None)
        for member in (self.things[id] for id in ids if id in self.things and not self.things[id].is_pile):
            self._put(member, None, pile)
        pile.is_face_down = pile.is_deck and fields[3] == "true"
        if (place := self._place(fields)) != pile.place:
            self._put(pile, place)

    def _move(self, thing: Thing, place: Place | None, under: Thing | None, player: str) -> None:
        if place is None:
            return None if thing.pile else self._put(thing, None)
        hexmap = self.maps.get(place[0])
        if under is None or under.where != place:
            under = next((each for each in self._lying[place] if _takes(hexmap, each, thing, player)), None)
        if under is None:
            return self._put(thing, place)
        if under is not thing and (under.pile or under) is not thing:
            pile = under if under.is_pile else under.pile or self._new_stack(under, place)
            for each in list(thing.members) if thing.is_pile else [thing]:
                self._put(each, None, pile)

    def _new_stack(self, piece: Thing, place: Place) -> Thing:
        self._put(stack := Thing("", ["stack"]), place)
        self._put(piece, None, stack)
        return stack


def _takes(hexmap: Map | None, lying: Thing, moving: Thing, player: str) -> bool:
    """Whether something that lies in a place takes in what arrives there. A later move may then carry both."""
    if lying.is_deck:
        return True
    ours, theirs = (
        [each.traits for each in (thing.members if thing.is_pile else [thing])] for thing in (moving, lying)
    )
    if hexmap is None or not hexmap.stacks or not any(each.hidden_by in (None, player) for each in theirs):
        return False
    if not all(
        each.may_stack for thing, traits in ((moving, ours), (lying, theirs)) if not thing.is_pile for each in traits
    ):
        return False
    layers = (each[-1].values.get(hexmap.layer_property) for each in (ours, theirs) if each)
    return len({layer if layer in hexmap.layers else None for layer in layers}) == 1
