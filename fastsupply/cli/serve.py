"""A process that answers one JSON request a line. docs/serve.md lists the requests."""

import json
import logging
import sys
from collections.abc import Callable, Iterator
from inspect import Parameter, signature
from types import NoneType
from typing import Any, BinaryIO

from fastsupply.checks import choose
from fastsupply.cli.requests import Session
from fastsupply.errors import ScenarioError, unknown
from fastsupply.formats import json_file

MAX_LINE = 32 << 20  # bytes
_ENCODER = json.JSONEncoder(default=float, allow_nan=False)


class _Request:
    """One of a session's methods, whose parameters are the request's keys."""

    def __init__(self, method: Callable[..., Any]) -> None:
        parameters = signature(method).parameters
        self._method, self._keys = method, parameters.keys()
        self._needed = {name for name, each in parameters.items() if each.default is Parameter.empty}

    def answer(self, given: dict[str, Any]) -> Any:
        if not self._needed <= given.keys() <= self._keys:
            if strays := given.keys() - self._keys:
                raise unknown("key", min(strays), ["id", "do", *self._keys])
            raise ScenarioError(f"the key {min(self._needed - given.keys())!r} is missing")
        return self._method(**given)


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage().removeprefix("fastsupply: "))


def _lines(stream: BinaryIO) -> Iterator[bytes | None]:
    """Each line that is not blank, or None for one that is too long."""
    while line := stream.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_LINE)
            yield None
        elif not line.isspace():
            yield line


def _reply(requests: dict[str, _Request], line: bytes | None) -> dict[str, Any]:
    id = None
    try:
        if line is None:
            raise ScenarioError(f"the line is past the limit of {MAX_LINE >> 20} MB")
        if type(given := json_file.value_of(line.decode().removeprefix("\ufeff").rstrip())) is not dict:
            raise ScenarioError('a request must be an object, such as {"do": "counts"}')
        if type(given.get("id", 0)) not in (int, str, NoneType):
            raise ScenarioError("an id must be a whole number or text")
        id, name = given.pop("id", None), given.pop("do", None)
        request = requests.get(name) if type(name) is str else None
        return {"id": id, "result": (request or requests[choose("request for `do`", name, requests)]).answer(given)}
    except UnicodeDecodeError:
        return {"id": id, "error": "the line is not UTF-8 text"}
    except MemoryError:
        return {"id": id, "error": "out of memory"}
    except ScenarioError as error:
        return {"id": id, "error": str(error)}


def serve() -> None:
    """Answer JSON requests on standard input, one a line, until it ends."""
    session, warnings, output = Session(), _Warnings(), sys.stdout.buffer
    requests = {name: _Request(getattr(session, name)) for name in vars(Session) if not name.startswith("_")}
    logging.getLogger("fastsupply").addHandler(warnings)
    try:
        for line in _lines(sys.stdin.buffer):
            reply = _reply(requests, line)
            if warnings.lines:
                reply["warnings"], warnings.lines = warnings.lines, []
            output.write(_ENCODER.encode(reply).encode() + b"\n")
            output.flush()
    finally:
        logging.getLogger("fastsupply").removeHandler(warnings)
