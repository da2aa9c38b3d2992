"""Tiled's two forms, TMX and JSON, as one: the dicts of the JSON form."""

import base64
import json
import re
import zlib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import ElementTree

from fastsupply.errors import ScenarioError, shown

MAX_BYTES = 64 << 20
_ID_BITS = 0x0FFFFFFF  # the other four flip the tile, or turn it by 60 or 120 degrees
_LISTS = {"tileset": "tilesets", "tile": "tiles", "object": "objects", "chunk": "chunks"}
_LAYERS = {"layer": "tilelayer", "objectgroup": "objectgroup", "group": "group"}


def _from_xml(element: Element) -> dict[str, Any]:
    node: dict[str, Any] = dict(element.attrib)
    for child in element:
        if child.tag in _LAYERS:
            node.setdefault("layers", []).append(_from_xml(child) | {"type": _LAYERS[child.tag]})
        elif child.tag == "data":
            node |= _from_xml(child)
        elif child.tag in _LISTS:
            node.setdefault(_LISTS[child.tag], []).append(_from_xml(child))
        elif child.tag == "properties":
            node["properties"] = [{"value": each.text} | each.attrib for each in child]
        elif child.tag in ("polyline", "polygon"):
            node[child.tag] = [
                dict(zip("xy", point.split(","), strict=True)) for point in child.attrib["points"].split()
            ]
        elif child.tag == "text":
            node["text"] = True
    if element.tag in ("data", "chunk") and "chunks" not in node:
        node["data"] = [tile.get("gid", 0) for tile in node.pop("tiles")] if "tiles" in node else element.text or ""
    return node


def parse(path: Path) -> dict[str, Any]:
    """A map or a tileset."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ScenarioError(f"the file is past the limit of {MAX_BYTES >> 20} MB")
    try:
        return (
            json.loads(data)
            if path.suffix.lower() in (".json", ".tmj", ".tsj")
            else _from_xml(ElementTree.fromstring(data))
        )
    except RecursionError:
        raise ScenarioError("it is nested too deeply") from None
    except (ValueError, SyntaxError, LookupError) as error:
        raise ScenarioError(f"not readable as a Tiled file: {error}") from None


def tile_ids(layer: dict[str, Any], data: Any, count: int) -> np.ndarray:
    """The `count` global tile ids of a layer, or of one of its chunks."""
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
    return ids & _ID_BITS
