"""Where each key and value stands in a TOML text. tomllib has already accepted the text, but keeps no positions."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Literal

from fastsupply.formats.toml_file import STRING

Span = tuple[int, int]

_GAP = re.compile(r"(?:\s++|#[^\n]*+)*+")
_KEY = re.compile(rf"""(?: {STRING} | [^"'=\]]++ )++""", re.VERBOSE | re.DOTALL)
_PLAIN_KEY = re.compile(r"[\w-]+")
_SCALAR = re.compile(rf"{STRING} | [^\s,\]}}\#]++ (?: [ ] [0-9][^\s,\]}}\#]*+ )?", re.VERBOSE | re.DOTALL)
_SPACES = re.compile(r"[ \t]*+")


@dataclass(eq=False)
class Item:
    """A `[header]`, a `key = value`, or one value of an array."""

    block: "Block"
    start: int
    end: int
    comma: int | None = None  # where the comma after it stands


@dataclass(eq=False)
class Block:
    """A run of items: the lines of a section, with its header first, or all that is inside a pair of brackets."""

    kind: Literal["section", "{", "["]
    start: int
    items: list[Item] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.items[-1].end if self.items else self.start


@dataclass(eq=False)
class Outline:
    """A table, an array or a single value.

    A new key of a table goes into `block`, with the dotted keys `prefix` before it. A table that only longer headers
    mention has no block, and `start` is then a place for a header of its own.
    """

    path: tuple[str, ...]
    start: int = 0
    item: Item | None = None  # its header, or the item whose value it is
    value: Span | None = None  # where it is written, if it is an item's value
    block: Block | None = None
    prefix: tuple[str, ...] = ()
    keys: dict[str, "Outline"] = field(default_factory=dict)
    entries: list["Outline"] = field(default_factory=list)

    def child(self, key: str, start: int = 0) -> "Outline":
        if key not in self.keys:
            self.keys[key] = Outline((*self.path, key), start)
        return self.keys[key]

    def items(self) -> list[Item]:
        """Those that would have to go for it to be gone."""
        own = [self.item] if self.item else []
        if self.value:
            return own
        return own + [item for inner in (*self.keys.values(), *self.entries) for item in inner.items()]


def _parts(key: str) -> list[str]:
    if _PLAIN_KEY.fullmatch(key.strip()):
        return [key.strip()]
    parts = []
    table = tomllib.loads(f"{key} = 0")
    while table:
        [(part, table)] = table.items()
        parts.append(part)
    return parts


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def _take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._text, self._at)
        assert match is not None
        self._at = match.end()
        return match[0]

    def _next(self) -> str:
        """The next character that is neither space nor comment, or "" at the end."""
        self._take(_GAP)
        return self._text[self._at : self._at + 1]

    def document(self) -> Outline:
        block = Block("section", 0)
        root = table = Outline((), block=block)
        while character := self._next():
            if character == "[":
                table = self._header(root, block.end)
                assert table.block is not None
                block = table.block
            else:
                self._pair(table, block)
        return root

    def _header(self, table: Outline, after: int) -> Outline:
        start = self._at
        brackets = 2 if self._text.startswith("[[", start) else 1
        self._at += brackets
        *outer, last = _parts(self._take(_KEY))
        self._at += brackets
        for part in outer:
            table = table.child(part, after)
            table = table.entries[-1] if table.entries else table
        table = table.child(last)
        if brackets == 2:
            table.entries.append(Outline(table.path))
            table = table.entries[-1]
        table.block = Block("section", start)
        table.item = Item(table.block, start, self._at)
        table.block.items.append(table.item)
        return table

    def _pair(self, table: Outline, block: Block) -> None:
        start = self._at
        parts = _parts(self._take(_KEY))
        for depth, part in enumerate(parts[:-1], 1):
            table = table.child(part)
            table.block = block
            table.prefix = tuple(parts[:depth])
        self._at += len("=")
        self._take(_SPACES)
        self._value(table.child(parts[-1]), block, start)

    def _value(self, node: Outline, block: Block, item_start: int) -> None:
        start = self._at
        if self._text[start] in "{[":
            self._brackets(node)
        else:
            self._take(_SCALAR)
        node.value = (start, self._at)
        node.item = Item(block, item_start, self._at)
        block.items.append(node.item)

    def _brackets(self, node: Outline) -> None:
        block = node.block = Block("{" if self._text[self._at] == "{" else "[", self._at + 1)
        self._at += 1
        while (character := self._next()) not in "]}":
            if character == ",":
                block.items[-1].comma = self._at
                self._at += 1
            elif block.kind == "{":
                self._pair(node, block)
            else:
                node.entries.append(Outline(node.path))
                self._value(node.entries[-1], block, self._at)
        self._at += 1


def outline(text: str) -> Outline:
    """The top table of a valid TOML text whose lines end in a line feed."""
    return _Scanner(text).document()
