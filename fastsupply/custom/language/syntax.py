"""From an expression's text to its syntax. Python never sees it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from fastsupply.custom.language.arithmetic import Written, exact, in_words, scalar
from fastsupply.custom.language.limits import MAX_DEPTH, MAX_LENGTH, at_most
from fastsupply.errors import ScenarioError, composed, shown

KEYWORDS = ("and", "or", "not", "if", "else", "in")
_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN = range(8)
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
_BINDING = {"if": _CHOICE, "or": _OR, "and": _AND, "+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_BINDING |= dict.fromkeys(_COMPARISONS, _COMPARISON)
_TOKEN = re.compile(
    r"""
      (?P<number> (?: [0-9]+ (?:_[0-9]+)* (?:\.[0-9]*)? | \.[0-9]+ ) (?:[eE][+-]?[0-9]{1,4})? (?![\w.]) )
    | (?P<text> ' (?: [^'\\\n] | \\['"\\] )* ' | " (?: [^"\\\n] | \\['"\\] )* " )
    | (?P<sign> not\s+in\b | \*\* | // | [=!<>]= | [-+*/<>=(),.] )
    | (?P<name> (?![0-9]) [\w\u0300-\u1fff]+ | ` (?: [^`\n] | `` )++ ` )
    | (?P<other> [0-9][\w.]* | \S )
    """,
    re.VERBOSE,
)
_HINTS = {
    "=": "to compare, write ==",
    "&": "write and",
    "|": "write or",
    "!": "write not",
    "~": "write not",
    "`": "its name is empty or is not closed",
    "[": "a list goes in round brackets",
    "'": "its text is not closed, or holds a backslash",
    '"': "its text is not closed, or holds a backslash",
}
Form = Literal[
    "constant", "name", "property", "relay", "call", "keyword", "tuple", "not", "and", "or", "if", "compare", "sign", "arithmetic"
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Syntax:
    """One node of parsed text. `value` is a constant, a name or a sign.

    For `compare`, `value` holds the signs between the parts. The first part of an `if` is its condition.
    """

    form: Form
    value: Any
    parts: tuple["Syntax", ...]
    words: str
    depth: int = 1


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def name(self) -> str:
        """Backticks may go round any name. One that is part of the name is written twice."""
        return self.text[1:-1].replace("``", "`") if self.text.startswith("`") else self.text


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        kind = "sign" if match[0] in KEYWORDS else str(match.lastgroup)
        yield _Token(kind, " ".join(match[0].split()) if kind == "sign" else match[0], *match.span())
    yield _Token("end", "", len(text), len(text))


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._tokens, self._at, self._nesting = text, list(_tokens(text)), 0, 0

    @property
    def _next(self) -> _Token:
        return self._tokens[self._at]

    def _took(self, sign: str) -> bool:
        found = self._next.text == sign
        self._at += found
        return found

    def _unexpected(self, wanted: str) -> ScenarioError:
        token, whole = self._next, shown(self._text.strip())
        if token.kind == "end":
            return ScenarioError(f"{whole} ends where {wanted} should follow")
        hint = _HINTS.get(token.text, f"expected {wanted}")
        if token.kind == "name" and self._at and self._tokens[self._at - 1].kind == "name":
            hint += "; the words of a name are joined with _, and the language's own are in lower case"
        if token.kind == "other" and token.text != "`":
            hint += "; a name that starts with a digit, or has punctuation in it, goes between backticks"
        if token.kind == "number" and self._at and self._tokens[self._at - 1].kind == "number":
            hint += "; one and a half is written 1.5 or 3/2"
        return ScenarioError(f"{shown(token.text)} is not understood in {whole}: {hint}")

    def _expect(self, sign: str) -> None:
        if not self._took(sign):
            raise self._unexpected(repr(sign))

    def _made(self, start: int, form: Form, value: Any, *parts: Syntax) -> Syntax:
        depth = 1 + max((part.depth for part in parts), default=0)
        at_most("the depth of the expression", depth, MAX_DEPTH)
        return Syntax(form, value, parts, " ".join(self._text[start : self._tokens[self._at - 1].end].split()), depth)

    def whole(self) -> Syntax:
        syntax = self._expression()
        if self._next.kind != "end":
            raise self._unexpected("an operator, or the end")
        return syntax

    def _expression(self, loosest: int = _CHOICE) -> Syntax:
        self._nesting += 1
        at_most("the depth of the expression", self._nesting, MAX_DEPTH)
        start, left = self._next.start, self._operand(loosest)
        while (binding := _BINDING.get(sign := self._next.text, -1)) >= loosest:
            parts, signs = [left], []
            if binding == _CHOICE:
                self._at += 1
                condition = self._expression(_OR)
                self._expect("else")
                left = self._made(start, "if", None, condition, left, self._expression())
            elif binding >= _SUM:
                self._at += 1
                left = self._made(start, "arithmetic", sign, left, self._expression(binding + 1))
            else:
                while _BINDING.get(self._next.text) == binding:
                    signs.append(self._next.text)
                    self._at += 1
                    parts.append(self._tuple() if signs[-1].endswith("in") else self._expression(binding + 1))
                form: Form = "or" if binding == _OR else "and" if binding == _AND else "compare"
                left = self._made(start, form, tuple(signs), *parts)
        self._nesting -= 1
        return left

    def _operand(self, loosest: int) -> Syntax:
        token = self._next
        if loosest <= _NOT and self._took("not"):
            return self._made(token.start, "not", None, self._expression(_NOT))
        if self._took("-") or self._took("+"):
            return self._made(token.start, "sign", token.text, self._expression(_SIGN))
        if self._took("("):
            inner = self._expression()
            self._expect(")")
            return inner
        if token.kind not in ("number", "text", "name"):
            raise self._unexpected("a name, a number or quoted text")
        self._at += 1
        if token.kind == "number":
            if re.fullmatch(r"0+[1-9][0-9]*", token.text):
                raise ScenarioError(
                    f"{shown(token.text)} is not a number; to use a hex, name it as terrain or a marker"
                )
            return self._made(token.start, "constant", exact(Decimal(token.text)))
        if token.kind == "text":
            return self._made(token.start, "constant", re.sub(r"\\(.)", r"\1", token.text[1:-1]))
        if self._took("("):
            return self._made(token.start, "call", token.text, *self._listed(keywords=True))
        if (owner := token.text.casefold()) in ("unit", "relay") and self._took("."):
            if (name := self._next).kind != "name" and name.text not in KEYWORDS:
                raise self._unexpected("the name of a property")
            self._at += 1
            return self._made(token.start, "property" if owner == "unit" else "relay", name.name)
        return self._made(token.start, "name", token.name)

    def _tuple(self) -> Syntax:
        start = self._next.start
        if not self._took("("):
            raise self._unexpected("a list in round brackets")
        return self._made(start, "tuple", None, *self._listed(keywords=False))

    def _listed(self, *, keywords: bool) -> list[Syntax]:
        items = []
        while not self._took(")"):
            token = self._next
            if keywords and token.kind == "name" and self._tokens[self._at + 1].text == "=":
                self._at += 2
                items.append(self._made(token.start, "keyword", token.text, self._expression()))
            else:
                items.append(self._expression())
            if self._next.text != ")" and not self._took(","):
                raise self._unexpected("',' or ')'")
        return items


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Syntax:
    if not text.strip():
        raise ScenarioError("the expression is empty; for none at all, write false")
    return _Parser(composed(text)).whole()


def parse(given: Written) -> Syntax:
    """A number or a flag is a constant, and text is an expression."""
    if not isinstance(given, str):
        return Syntax("constant", scalar(given), (), in_words(scalar(given)))
    at_most("the length of the expression", len(given), MAX_LENGTH)
    return _parsed(given)
