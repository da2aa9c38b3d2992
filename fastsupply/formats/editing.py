"""Write a changed scenario as an edit of the TOML that it came from, so that comments and order survive."""

from collections.abc import Collection
from typing import Any

from fastsupply.errors import fold
from fastsupply.formats.splices import Splices
from fastsupply.formats.toml_file import comments_in, dotted, entry_text, inline, is_table_array, sections
from fastsupply.formats.toml_outline import Outline, outline

Table = dict[str, Any]


def _spellings(table: Outline, keys: Collection[str]) -> dict[str, str | None]:
    """Each key as the table spells it. Two ids that differ only in case are two keys."""
    others = {fold(spelt): spelt for spelt in table.keys if spelt not in keys}
    return {key: key if key in table.keys else others.get(fold(key)) for key in keys}


def _names(entries: list[Table]) -> list[Any]:
    """Entries are known by their id, and orders by their unit. Events may share a unit, and then go by their place."""
    names = [entry.get("id", entry.get("unit")) for entry in entries]
    return names if None not in names and len(set(names)) == len(names) else list(range(len(entries)))


def _same(old: Any, new: Any) -> bool:
    return repr(old) == repr(new)  # true equals 1, but is written otherwise


def _edit_table(splices: Splices, table: Outline, old: Table, new: Table) -> None:
    spellings = _spellings(table, old | new)
    if table.path and any(spellings[key] is None and not _same(old[key], new.get(key)) for key in old):
        # The file may spell that key in a way of its own, as with a label that lacks its leading zero.
        for stray in table.keys.keys() - spellings.values():
            splices.delete(table.keys[stray].items())
        old = {key: value for key, value in old.items() if spellings[key] is not None}
    added = {}
    for key, spelt in spellings.items():
        before = old.get(key)
        after = new.get(key)
        if _same(before, after):
            continue
        if spelt is not None and after is None and isinstance(before, dict) and not table.path:
            _edit_table(splices, table.keys[spelt], before, {})  # its header stays, with any comment on it
            continue
        is_done = spelt is not None and _edit_value(splices, table.keys[spelt], before, after)
        if not is_done and after is not None:
            added[spelt or key] = after
    if added:
        _add_keys(splices, table, added)


def _edit_value(splices: Splices, node: Outline, old: Any, new: Any) -> bool:
    """Change a value where it stands. If that cannot be done, delete it and return False."""
    is_table = bool(node.keys) or (node.block is not None and node.block.kind != "[")
    would_vanish = not new and node.item is None  # a table of dotted keys goes with the last of them
    if is_table and isinstance(new, dict) and not would_vanish:
        _edit_table(splices, node, old or {}, new)
    elif not is_table and is_table_array(old or new) and len(node.entries) == len(old or []):
        _edit_entries(splices, node, old or [], new or [])
    elif node.value and new is not None and not isinstance(new, dict):
        splices.replace(node.value, _with_comments(new, comments_in(splices.text[slice(*node.value)])))
    else:
        splices.delete(node.items())
        return False
    return True


def _with_comments(value: Any, comments: list[str]) -> str:
    """A set of hexes that was an array with comments inside stays an array."""
    if not comments:
        return inline(value)
    values = value if isinstance(value, list) else [value]
    return "\n    ".join(["[", *comments, *(f"{inline(each)}," for each in values)]) + "\n]"


def _add_keys(splices: Splices, table: Outline, values: Table) -> None:
    if table.block is None:
        splices.add_section(splices.next_line(table.start), "\n" + entry_text(f"[{dotted(table.path)}]", values))
        return
    for key, value in values.items():
        if not table.path and (isinstance(value, dict) or is_table_array(value)):
            splices.add_final_section("\n" + sections({key: value}))
        else:
            splices.add_item(table.block, f"{dotted((*table.prefix, key))} = {inline(value)}", None)


def _edit_entries(splices: Splices, array: Outline, old: list[Table], new: list[Table]) -> None:
    """The entries that stay fill the places that they had between them, in their new order."""
    places = {name: place for place, name in enumerate(_names(old))}
    sources = [places.get(name) for name in _names(new)]
    kept = {place for place in sources if place is not None}
    for place in set(range(len(old))) - kept:
        splices.delete(array.entries[place].items())
    slots = (array.entries[place] for place in sorted(kept))
    slot = None
    for source, values in zip(sources, new, strict=True):
        if source is None:
            _add_entry(splices, array, values, after=slot)
        elif (slot := next(slots)) is not array.entries[source]:
            _move_entry(splices, array.entries[source], slot, old[source], values)
        elif not _same(old[source], values):
            _edit_table(splices, slot, old[source], values)


def _add_entry(splices: Splices, array: Outline, values: Table, after: Outline | None) -> None:
    header = f"[[{dotted(array.path)}]]"
    if array.block is not None:
        splices.add_item(array.block, inline(values), after.item if after else None)
    elif after:
        splices.add_section(splices.extent(after)[1], "\n" + entry_text(header, values))
    else:
        splices.add_section(splices.extent(array.entries[0])[0], entry_text(header, values) + "\n")


def _move_entry(splices: Splices, entry: Outline, slot: Outline, old: Table, new: Table) -> None:
    inner = Splices(splices.text)
    _edit_table(inner, entry, old, new)
    splices.replace(splices.extent(slot), inner.result(splices.extent(entry)))
    if entry.value and entry.item and slot.item:
        splices.copy_remark(entry.item, slot.item)


def edited(text: str, old: Table, new: Table) -> str:
    """`text`, whose document is `old`, with only the values that differ in `new` rewritten."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n").rstrip("\n") + "\n"
    splices = Splices(text)
    _edit_table(splices, outline(text), old, new)
    return splices.result((0, len(text))).replace("\n", line_end)
