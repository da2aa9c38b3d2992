"""Tiled's two forms, TMX and JSON, as one: the dicts of the JSON form."""

import base64
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import ElementTree

from fastsupply.errors import ScenarioError, fold, shown
from fastsupply.formats.files import read_bytes

MAX_BYTES = 64 << 20
ID_BITS = 0x0FFFFFFF  # the other four flip the tile, or turn it by 60 or 120 degrees
_LISTS = {"tileset": "tilesets", "tile": "tiles", "object": "objects", "chunk": "chunks"}
_LAYERS = {"layer": "tilelayer", "objectgroup": "objectgroup", "imagelayer": "imagelayer", "group": "group"}
Node = dict[str, Any]


def _flattened(given: Any, prefix: str) -> Iterator[tuple[str, str]]:
    """JSON keeps a class's members in a table, as it kept all properties before Tiled 1.2."""
    pairs = given.items() if isinstance(given, dict) else ((each["name"], each.get("value")) for each in given)
    for name, value in pairs:
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}_")
        elif value not in (None, ""):
            yield fold(prefix + name), str(value)


def properties_of(node: Node) -> dict[str, str]:
    """The member `range` of a property `stats` is the property `stats_range`."""
    properties: dict[str, str] = {}
    for name, value in _flattened(node.get("properties") or {}, ""):
        if properties.setdefault(name, value) != value:
            raise ScenarioError(f"two of its properties would both be called {shown(name)}; rename one")
    return properties


def is_on(node: Node, key: str, default: bool) -> bool:
    return node.get(key, default) not in (False, "0", "false")


def point_of(node: Node, x: str, y: str) -> complex:
    """Tiled takes a number that is left out to be 0."""
    return complex(float(node.get(x, 0)), float(node.get(y, 0)))


def class_of(node: Node) -> str:
    return node.get("class") or node.get("type") or ""


def _value_of(element: Element) -> Any:
    """A property's value. That of a class is a table of its members, and long text stands between the tags."""
    if element.get("type") == "class":
        return {member.attrib["name"]: _value_of(member) for member in element.iterfind("properties/property")}
    return element.get("value", element.text)


def _from_xml(element: Element) -> Node:
    node: Node = dict(element.attrib)
    for child in element:
        if child.tag in _LAYERS:
            node.setdefault("layers", []).append(_from_xml(child) | {"type": _LAYERS[child.tag]})
        elif child.tag == "data":
            node |= _from_xml(child)
        elif child.tag in _LISTS:
            node.setdefault(_LISTS[child.tag], []).append(_from_xml(child))
        elif child.tag == "properties":
            node["properties"] = [{"name": each.attrib["name"], "value": _value_of(each)} for each in child]
        elif child.tag in ("polyline", "polygon"):
            points = (point.split(",") for point in child.attrib["points"].split())
            node[child.tag] = [dict(zip("xy", point, strict=True)) for point in points]
        elif child.tag in ("text", "point", "ellipse", "capsule"):
            node[child.tag] = True
        elif child.tag == "tileoffset":
            node[child.tag] = child.attrib
        elif child.tag == "image":
            node |= {f"image{key}": child.get(key, 0) for key in ("width", "height")}
    if element.tag in ("data", "chunk") and "chunks" not in node:
        node["data"] = [tile.get("gid", 0) for tile in node.pop("tiles")] if "tiles" in node else element.text or ""
    return node


def parse(path: Path) -> Node:
    """A map, a tileset or a template."""
    data = read_bytes(path, MAX_BYTES)
    try:
        is_json = path.suffix.lower() in (".json", ".tmj", ".tsj", ".tj")
        node = json.loads(data) if is_json else _from_xml(ElementTree.fromstring(data))
    except RecursionError:
        raise ScenarioError("it is nested too deeply") from None
    except (ValueError, SyntaxError, LookupError) as error:
        raise ScenarioError(f"not readable as a Tiled file: {error}") from None
    if not isinstance(node, dict):
        raise ScenarioError("not a valid Tiled map: it is not a JSON object")
    return node


def tile_ids(layer: Node, data: Any, count: int) -> np.ndarray:
    """The `count` global tile ids of a layer, or of one of its chunks."""
    if not isinstance(data, str | list):
        raise ScenarioError("its data is neither text nor a list of tiles")
    if isinstance(data, str) and layer.get("encoding") == "base64":
        raw, compression = base64.b64decode(data), layer.get("compression") or ""
        if compression in ("zlib", "gzip"):
            raw = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(raw, 4 * count + 4)
        elif compression:
            raise ScenarioError(
                f"{shown(compression)} compression is not read; in Map Properties, choose CSV, zlib or gzip"
            )
        ids = np.frombuffer(raw, "<u4")
    else:
        ids = np.array(re.findall(r"[^\s,]+", data) if isinstance(data, str) else data, np.uint32)
    if ids.shape != (count,):
        raise ScenarioError(f"it should hold {count:,} tiles, but holds {'more' if ids.size > count else ids.size}")
    return ids & ID_BITS
