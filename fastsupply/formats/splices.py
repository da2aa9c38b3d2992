"""Changes to a TOML text, item by item, that leave every other character alone."""

import re
from collections import defaultdict
from collections.abc import Iterable

from fastsupply.formats.toml_file import comments_in
from fastsupply.formats.toml_outline import Block, Item, Outline, Span

_REMARK = re.compile(r"[ \t]*+(?:#[^\n]*+)?(?=\n)")


class Splices:
    """A text that ends in a line feed, and the changes to make to it. All positions are those of the original."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._changes: list[tuple[Span, str]] = []
        self._last_changes: list[tuple[Span, str]] = []  # where two start at one place, these come second
        self._final_sections: list[str] = []
        self._deleted: dict[Block, set[Item]] = defaultdict(set)
        self._added: dict[Block, dict[Item | None, list[str]]] = defaultdict(lambda: defaultdict(list))

    def replace(self, span: Span, text: str) -> None:
        self._changes.append((span, text))

    def delete(self, items: Iterable[Item]) -> None:
        for item in items:
            self._deleted[item.block].add(item)

    def add_item(self, block: Block, text: str, after: Item | None) -> None:
        """In an array, the new item follows `after`, or comes first if that is None. In a table, it comes last."""
        self._added[block][after].append(text)

    def add_section(self, at: int, text: str) -> None:
        self._last_changes.append(((at, at), text))

    def add_final_section(self, text: str) -> None:
        self._final_sections.append(text)

    def copy_remark(self, source: Item, target: Item) -> None:
        """Put the comment that follows one item in the place of the comment that follows another."""
        if (theirs := self._remark(source)) and (ours := self._remark(target)):
            self._last_changes.append((ours, self.text[slice(*theirs)]))

    def next_line(self, at: int) -> int:
        return self.text.index("\n", at) + 1

    def extent(self, entry: Outline) -> Span:
        """An entry's braces, or else its lines, starting with any comments that stand directly above its header."""
        if entry.value:
            return entry.value
        items = entry.items()
        start = self._line_start(items[0].start)
        while start and self.text[self._line_start(start - 1) : start].lstrip().startswith("#"):
            start = self._line_start(start - 1)
        return start, self.next_line(max(item.end for item in items))

    def result(self, span: Span) -> str:
        """The changed text of a span that holds all the changes."""
        for block in {**self._deleted, **self._added}:
            for item in self._deleted[block]:
                self._cut(item)
            {"section": self._finish_section, "{": self._finish_braces, "[": self._finish_array}[block.kind](block)
        at = span[0]
        pieces = []
        for (start, end), text in sorted(self._changes + self._last_changes, key=lambda change: change[0]):
            pieces += [self.text[at:start], text]
            at = max(at, end)
        return "".join([*pieces, self.text[at : span[1]], *self._final_sections])

    def _insert(self, at: int, text: str) -> None:
        self.replace((at, at), text)

    def _line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def _indent(self, item: Item) -> str | None:
        """The spaces before an item, or None if it does not start its line."""
        start = item.start
        while start and self.text[start - 1] in " \t":
            start -= 1
        return self.text[start : item.start] if start == 0 or self.text[start - 1] == "\n" else None

    def _remark(self, item: Item) -> Span | None:
        """The rest of an item's line, with any comment, or None if the item does not end its line."""
        match = _REMARK.match(self.text, item.end if item.comma is None else item.comma + 1)
        return match.span() if match else None

    def _cut(self, item: Item) -> None:
        """Comments inside an item stay, while one that follows it on its own line goes with it."""
        indent = self._indent(item)
        remark = self._remark(item)
        if indent is not None and remark:
            comments = comments_in(self.text[item.start : item.end])
            self.replace((item.start - len(indent), remark[1] + 1), "".join(f"{comment}\n" for comment in comments))
        elif item.comma is None:
            self.replace((item.start, item.end), "")
        else:
            self.replace((item.start, item.comma + len(", " if self.text[item.comma + 1] == " " else ",")), "")

    def _new_pairs(self, block: Block) -> list[str]:
        return [text for texts in self._added[block].values() for text in texts]

    def _finish_section(self, block: Block) -> None:
        self._insert(self.next_line(block.end), "".join(f"{pair}\n" for pair in self._new_pairs(block)))

    def _finish_braces(self, block: Block) -> None:
        pairs = self._new_pairs(block)
        kept = [item for item in block.items if item not in self._deleted[block]]
        if kept:
            last = kept[-1]
            self._insert(last.end, "".join(f", {pair}" for pair in pairs))
            if last.comma is not None:  # none may come before the closing brace
                self.replace((last.comma, last.comma + 1), "")
        elif pairs:
            self._insert(block.start, f" {', '.join(pairs)} ")

    def _finish_array(self, block: Block) -> None:
        """New values get a line each if the first value starts a line."""
        indent = self._indent(block.items[0]) if block.items else None
        for previous, values in self._added[block].items():
            lines = "".join(f"{indent}{value},\n" for value in values)
            if previous is None and indent is None:
                self._insert(block.start, "".join(f"{value}, " for value in values))
            elif previous is None:
                self._insert(self._line_start(block.items[0].start), lines)
            elif indent is not None and (remark := self._remark(previous)):
                self._insert(previous.end, "," if previous.comma is None else "")
                self._insert(remark[1] + 1, lines)
            else:
                self._insert(previous.end, "".join(f", {value}" for value in values))
