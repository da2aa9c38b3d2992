"""Every name, argument, field, command and flag of version 0.1.0 is still there, and is called in the same way.

released.txt is what this file prints when run against commit 63cfca2. It is never regenerated: new things need no entry.
A line gives a call's parameters; what something `has` or `is`; a record's `fields`; or what a command's flag takes.
`game:thing` is an object that a call returns, and `#1` is a command's first argument.
"""

import ast
import dataclasses
import enum
import inspect
import json
import typing
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pytest
import typer

import fastsupply as fs
from fastsupply import civilwar, colonial, eastfront, whatif
from fastsupply.cli import app

PIN = Path(__file__).with_name("released.txt")
MODULES = {
    "fs": fs,
    "eastfront": eastfront,
    "eastfront.pool": eastfront.pool,
    "civilwar": civilwar,
    "colonial": colonial,
    "whatif": whatif,
}
# With no seed, every battle rolled the same dice. The default now comes from the scenario.
CORRECTED = {"fastsupply battle --seed": "one default=None <int>"}
MADE_FOR_THE_USER = ("Solver", "Supply", "Search", "Outcome")  # so their constructors are private
SPECIAL = ("__len__", "__iter__", "__getitem__", "__copy__", "_repr_mimebundle_")
BASES = (ValueError, enum.IntFlag)
EXAMPLES = {"eastfront": "spearhead", "civilwar": "civil-war", "colonial": "colonial"}
SOLVE_COLUMNS = {
    "spearhead": "id,side,hex,supplied,via,loc_length,marker,effects",
    "civil-war": "id,side,hex,supplied,via,overland",
    "colonial": "id,side,hex,supplied,via,points,stages",
}
Parameter = inspect.Parameter
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
STARRED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def traced():
    for game, name in EXAMPLES.items():
        scenario = fs.example(name)
        side = scenario.sides[0]
        solver, supply = scenario.solver(side), scenario.solve(side)
        outcome = whatif.run(scenario, side, worlds=100, watch=[0])
        yield f"{game}:scenario", scenario
        yield f"{game}:rules", scenario.rules
        yield f"{game}:solver", solver
        yield f"{game}:supply", supply
        yield f"{game}:search", solver.search()
        yield f"{game}:explanation", supply.explain(0)
        yield f"{game}:outcome", outcome
    yield "whatif:influence", outcome.influences(0)[0]
    yield "whatif:what_if", scenario.what_if
    yield "whatif:event", scenario.what_if.events[0]
    yield "fs:map", scenario.map
    yield "fs:grid", scenario.map.grid
    yield "fs:units", scenario.units


def played():
    pocket, west, frontier = map(fs.example, ("pocket", "civil-war", "colonial"))
    yield "eastfront:phase", eastfront.supply_phase(pocket, "soviet")
    yield "eastfront:allocation", eastfront.allocate(pocket)
    yield "eastfront:unit_effects", eastfront.unit_effects(pocket)[0]
    yield "eastfront:attack_effects", eastfront.attack_effects(pocket, [0], True)
    yield "eastfront:counter", pocket.attack_supply[0]
    yield "eastfront:pool", pocket.pools["axis"]
    yield "eastfront:attack", pocket.attacks[0]
    yield "civilwar:dice", civilwar.Dice()
    yield "civilwar:step", civilwar.play_turn(west, civilwar.Dice())
    yield "civilwar:battle", civilwar.combat_supply(west, ["XIV Corps", "Hardee"], "battle", civilwar.Dice())
    yield "colonial:sheet", colonial.sheet(frontier, "empire")
    yield "colonial:comparison", colonial.compare_march(frontier, "1st Foot", "1506", formation="heavy-march")
    yield "colonial:week", colonial.play_week(frontier)
    yield "colonial:odds", colonial.simulate(frontier, runs=10)[0]
    yield "colonial:order", frontier.orders[0]
    yield "colonial:stores", frontier.stores["empire"]


def records_in(name, value):
    """The record, and one of each kind that it holds."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple) and value:
        yield from records_in(f"{name}[]", value[0])
    elif dataclasses.is_dataclass(value):
        yield name, value
        for field in dataclasses.fields(value):
            if field.name != "scenario":
                yield from records_in(f"{name}.{field.name}", getattr(value, field.name))


@cache
def objects():
    """What the calls return. They are known by how they are got, since their classes' names were never public."""
    found = dict([*traced(), *played()])
    return found | {name: record for each in found.items() for name, record in records_in(*each)}


def plain(value):
    """A default, as text that can be read back."""
    if isinstance(value, enum.Enum):
        return repr(value.value)
    if isinstance(value, eastfront.Rules | civilwar.Rules | colonial.Rules | whatif.WhatIf) and value == type(value)():
        return f"{type(value).__name__}()"
    if repr(value) == "<factory>":
        return "factory"
    return repr(str(value) if isinstance(value, Path) else value)


class Shown(str):
    __repr__ = str.__str__


def parameters(function):
    bare = [
        each.replace(
            annotation=each.empty, default=each.default if each.default is each.empty else Shown(plain(each.default))
        )
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(bare))


def members(name, value):
    if dataclasses.is_dataclass(value):
        yield f"{name} fields", " ".join(field.name for field in dataclasses.fields(value))
    for member in dir(value):
        if member in SPECIAL:
            yield f"{name} has", member
        elif member.startswith("_"):
            continue
        elif inspect.isroutine(found := getattr(value, member)):
            yield f"{name}.{member}", parameters(found)
        else:
            yield f"{name} has", member


def exported(name, value):
    if inspect.isclass(value):
        for base in BASES:
            if issubclass(value, base):
                yield f"{name} is", base.__name__
        if issubclass(value, enum.Enum):
            yield from ((f"{name} has", f"{member.name}={member.value}") for member in value)
        if issubclass(value, (enum.Enum, Exception)) or name.rpartition(".")[2] in MADE_FOR_THE_USER:
            return
    if callable(value):
        yield name, parameters(value)


def python_surface():
    for prefix, module in MODULES.items():
        for name in module.__all__:
            yield f"{prefix} has", name
            yield from exported(f"{prefix}.{name}", getattr(module, name))
    for name, value in objects().items():
        yield from members(name, value)
        for kind in (fs.Solver, fs.Supply, fs.Search, whatif.Outcome, whatif.Influence, eastfront.Explanation):
            if isinstance(value, kind):
                yield f"{name} is", kind.__name__
        game = MODULES[name.partition(":")[0]]
        for kind in ("Scenario", "Supply"):
            if game is not fs and isinstance(value, getattr(game, kind, ())):
                yield f"{name} is", f"{game.__name__.rpartition('.')[2]}.{kind}"


def words(annotation):
    """What an argument's value may be: the names of types, and each choice."""
    if inner := typing.get_args(annotation):
        return [word for each in inner for word in words(each)]
    if inspect.isclass(annotation) and issubclass(annotation, enum.Enum):
        return [member.value for member in annotation]
    if isinstance(annotation, str):
        return [annotation]
    return [f"<{kind.__name__}>" for kind in (int, float) if annotation is kind]


def command_surface():
    root = typer.main.get_command(app)
    for name, command in {"": root, **root.commands}.items():
        prefix, hints = f"fastsupply {name}".strip(), typing.get_type_hints(inspect.unwrap(command.callback))
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        yield "fastsupply has", name or "itself"
        for each in command.params:
            takes = "flag" if getattr(each, "is_flag", False) else "many" if each.multiple or each.nargs < 0 else "one"
            need = "required" if each.required else f"default={plain(each.default)}"
            for flag in [f"#{arguments.index(each) + 1}"] if each in arguments else each.opts + each.secondary_opts:
                yield f"{prefix} {flag}", " ".join([takes, need, *words(hints.get(each.name))])


@cache
def surface():
    """From each entry's name to the rest of its line."""
    entries = {}
    for name, text in [*python_surface(), *command_surface()]:
        entries[name] = f"{entries[name]} {text}" if name in entries else text
    return entries


def pinned():
    return dict(line.split(": ", 1) for line in PIN.read_text().splitlines()) | CORRECTED


def parsed(text):
    """(name, kind, default or None) for each parameter in a signature's text."""
    found = ast.parse(f"def f{text}: pass").body[0].args
    leading = [(each, Parameter.POSITIONAL_ONLY) for each in found.posonlyargs]
    leading += [(each, Parameter.POSITIONAL_OR_KEYWORD) for each in found.args]
    defaults = [None] * (len(leading) - len(found.defaults)) + found.defaults
    rows = [(*each, default) for each, default in zip(leading, defaults, strict=True)]
    rows += [(each, Parameter.KEYWORD_ONLY, d) for each, d in zip(found.kwonlyargs, found.kw_defaults, strict=True)]
    rows += [(each, kind, None) for each, kind in zip((found.vararg, found.kwarg), STARRED, strict=True) if each]
    return [(each.arg, kind, default and ast.unparse(default)) for each, kind, default in rows]


def breaks_in_call(old, new):
    old, new = parsed(old), parsed(new)
    by_name = {name: (place, kind, default) for place, (name, kind, default) in enumerate(new)}
    for place, (name, kind, default) in enumerate(old):
        if kind in STARRED:
            if kind not in [each[1] for each in new]:
                yield f"*{name} is gone"
        elif name not in by_name:
            yield f"{name} is gone"
        else:
            new_place, new_kind, new_default = by_name[name]
            if new_kind not in (kind, Parameter.POSITIONAL_OR_KEYWORD) or (kind in POSITIONAL and new_place != place):
                yield f"{name} is passed differently"
            if default is not None and new_default != default:
                yield f"the default of {name} was {default}, and is {new_default}"
    for name, kind, default in new:
        if default is None and kind not in STARRED and name not in [each[0] for each in old]:
            yield f"{name} is new and required"


def breaks_in_flag(old, new):
    (takes, need, *values), (new_takes, new_need, *new_values) = old.split(), new.split()
    if takes != new_takes and (takes, new_takes) != ("one", "many"):
        yield f"it took {takes}, and takes {new_takes}"
    if need not in ("required", new_need):
        yield f"it had {need}, and has {new_need}"
    if new_values and not (values and set(values) <= set(new_values)):  # with none, it takes any text
        yield f"it took {values or 'any text'}, and takes {new_values}"


def breaks(name, old, new):
    if name.endswith((" has", " is")):
        return [f"{word} is gone" for word in old.split() if word not in new.split()]
    if name.endswith(" fields"):
        return [] if new.split()[: len(old.split())] == old.split() else [f"the fields were {old}, and are {new}"]
    return list((breaks_in_flag if name.startswith("fastsupply ") else breaks_in_call)(old, new))


@pytest.mark.parametrize("name", pinned())
def test_it_is_as_released(name):
    assert name in surface()
    assert breaks(name, pinned()[name], surface()[name]) == []


def test_no_released_command_needs_anything_new():
    commands = pinned()["fastsupply has"].split()
    needed = [name for name, text in surface().items() if name.startswith("fastsupply ") and " required" in text]
    assert [name for name in needed if name.split()[1] in commands and name not in pinned()] == []


@pytest.mark.parametrize("name", SOLVE_COLUMNS)
def test_solve_keeps_its_columns_in_their_places(name, cli):
    """Columns may be added, but only after these."""
    released = SOLVE_COLUMNS[name].split(",")
    header = cli("solve", f"example:{name}", "--format", "csv").out.splitlines()[0].split(",")
    assert header[: len(released)] == released
    assert list(json.loads(cli("solve", f"example:{name}", "--format", "json").out)["units"][0]) == header


def test_the_version_can_be_read():
    assert tuple(map(int, fs.__version__.split(".")[:2])) >= (0, 1)


def test_the_pin_is_whole():
    assert len(pinned()) == 362


@pytest.mark.parametrize(
    ("name", "old", "new", "is_break"),
    [
        ("f", "(a, *, b=1)", "(a=0, *, c=2, b=1)", False),
        ("f", "(a, **b)", "(a, *, c=1, **d)", False),
        ("f", "(a, b)", "(b, a)", True),
        ("f", "(a)", "(b)", True),
        ("f", "(a, b=1)", "(a, *, b=1)", True),
        ("f", "(a)", "(a, /)", True),
        ("f", "(*, a=1)", "(*, a=2)", True),
        ("f", "(a=None)", "(a)", True),
        ("f", "(a)", "(a, *, b)", True),
        ("f", "(a, **b)", "(a)", True),
        ("x has", "a b", "a c b", False),
        ("x has", "A=1", "A=2", True),
        ("x fields", "a b", "a b c", False),
        ("x fields", "a b", "a c b", True),
        ("fastsupply x --y", "one required a b", "one default=None a b c", False),
        ("fastsupply x --y", "one default=1", "one default=2", True),
        ("fastsupply x --y", "one default=None", "one required", True),
        ("fastsupply x --y", "many default=None", "one default=None", True),
        ("fastsupply x --y", "one default=None a b", "one default=None a", True),
        ("fastsupply x --y", "one default=None", "one default=None <int>", True),
    ],
)
def test_a_break_is_told_from_an_addition(name, old, new, is_break):
    assert bool(breaks(name, old, new)) == is_break


if __name__ == "__main__":
    print(*(f"{name}: {text}" for name, text in surface().items()), sep="\n")
