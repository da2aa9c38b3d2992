"""Write a changed scenario as an edit of the TOML that it came from, so that comments and order survive."""

import re
from collections.abc import Collection, MutableMapping
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, Comment, Table, Whitespace

from fastsupply.errors import fold

# tomlkit counts the comments above an entry as part of the one before, and would delete them with
# it. So an entry to be deleted is emptied and given this key, and its two lines are then cut from the text.
_DELETED = "fastsupply-deleted-entry"
_DELETED_LINES = re.compile(rf"^[ \t]*\[\[.*\n((?:[ \t]*(?:#.*)?\n)*?)[ \t]*{_DELETED} = true\n\n?", re.M)


def _spellings(table: MutableMapping[str, Any], keys: Collection[str]) -> dict[str, str | None]:
    """Each key as the table spells it. Two ids that differ only in case are two keys."""
    written = set(table)
    others = {fold(spelt): spelt for spelt in written if spelt not in keys}
    return {key: key if key in written else others.get(fold(key)) for key in keys}


def _item(value: Any, inline: bool) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table() if inline else tomlkit.table()
        for key, inner in value.items():
            table[key] = _item(inner, inline or not all(isinstance(each, dict) for each in value.values()))
        return table
    if isinstance(value, list) and value and isinstance(value[0], dict):
        entries = tomlkit.array() if inline else tomlkit.aot()
        for entry in value:
            entries.append(_entry(entry, inline))
        return entries
    return tomlkit.string(value, multiline="\n" in value and "\r" not in value) if isinstance(value, str) else value


def _entry(values: dict[str, Any], inline: bool) -> Any:
    table = tomlkit.inline_table() if inline else tomlkit.table()
    for key, value in values.items():
        table[key] = _item(value, inline=True)
    return table


def _take_tail(table: Any) -> list[Any]:
    """Remove the blank lines and comments that end a table: they head whatever follows it."""
    tail: list[Any] = []
    while isinstance(table, Table) and table.value.body and isinstance(table.value.body[-1][1], Comment | Whitespace):
        tail.insert(0, table.value.body.pop())
    return tail


def _add(table: Any, key: str, item: Any) -> None:
    tail = _take_tail(table)
    table[key] = item
    if tail:
        table.value.body.extend(tail)


def _inner_comments(value: Any) -> list[str]:
    """Those inside an array of labels, none of which holds a `#`."""
    return re.findall(r"#.*", value.as_string()) if isinstance(value, Array) else []


def _replace(table: Any, key: str, item: Any) -> None:
    if comments := _inner_comments(table[key]):
        item = tomlkit.array("\n    ".join(["[", *comments, item.as_string() + ",\n]"]))
    table[key] = item


def _name(entry: dict[str, Any], place: int) -> Any:
    """Orders go by their unit. Events name a unit too, but several may name the same one."""
    return place if "kind" in entry and "id" not in entry else entry.get("id", entry.get("unit", place))


def _edit_entries(entries: Any, old: list[dict[str, Any]], new: list[dict[str, Any]]) -> None:
    """`entries` is the file's own form of `old`."""
    wanted = {_name(entry, place): entry for place, entry in enumerate(new)}
    in_sections = isinstance(entries, AoT)
    for place in reversed(range(len(old))):
        if (entry := wanted.pop(_name(old[place], place), None)) is not None:
            if entry != old[place]:
                _edit(entries[place], old[place], entry, inline=True)
        elif in_sections:
            for key in list(entries[place]):
                del entries[place][key]
            _add(entries[place], _DELETED, True)
        else:
            del entries[place]
    tail = _take_tail(entries[-1]) if wanted and in_sections else []
    for entry in wanted.values():
        entries.append(_entry(entry, not in_sections))
        if in_sections and len(entries) > 1 and not entries[-2].as_string().endswith("\n\n"):
            entries[-1].trivia.indent = "\n"
    if tail:
        entries[-1].value.body.extend(tail)


def _edit(table: Any, old: dict[str, Any], new: dict[str, Any], inline: bool) -> None:
    for key, spelt in _spellings(table, old | new).items():
        before, after = old.get(key), new.get(key)
        if before == after:
            continue
        sample = before or after
        if spelt is None:
            if after is not None:
                _add(table, key, _item(after, inline))
        elif isinstance(sample, dict) and isinstance(table[spelt], MutableMapping) and not (inline and after is None):
            _edit(table[spelt], before or {}, after or {}, inline or not isinstance(table[spelt], Table))
        elif isinstance(sample, list) and isinstance(sample[0], dict):
            _edit_entries(table[spelt], before or [], after or [])
        elif after is None and not _inner_comments(table[spelt]):
            del table[spelt]
        else:
            _replace(table, spelt, _item("" if after is None else after, inline=True))


def edited(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """`text`, whose document is `old`, with only the values that differ in `new` rewritten."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    document = tomlkit.parse(text.replace("\r\n", "\n").rstrip("\n") + "\n")
    _edit(document, old, new, inline=False)
    return _DELETED_LINES.sub(r"\1", tomlkit.dumps(document)).replace("\n", line_end)
