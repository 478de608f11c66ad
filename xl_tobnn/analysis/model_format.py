"""The one stored form of a model: versioned, checksummed JSON that holds only data."""

import hashlib
import json
import math
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from xl_tobnn import limits
from xl_tobnn.analysis.model import Model
from xl_tobnn.analysis.model_checks import check_model
from xl_tobnn.errors import ModelError
from xl_tobnn.numerics.arrays import Floats
from xl_tobnn.text import Text

FORMAT = "xl_tobnn.model"
VERSION = 1


def dumps(model: Model) -> str:
    """ASCII, with every weight exact."""
    body = {"fingerprint": model.fingerprint, "model": _encoded(model)}
    text = _json({"format": FORMAT, "version": VERSION, "checksum": _digest(body), **body})
    limits.MODEL_BYTES.check(len(text))
    return text


def loads(text: str | bytes, name: str) -> Model:
    """`name` is what a refusal calls the model."""
    try:
        document = json.loads(text)
        if document["format"] != FORMAT:
            raise ValueError("another format")
        if type(document["version"]) is int and document["version"] > VERSION:
            raise ModelError(
                Text(
                    'The model "{name}" has format version {version}, from a newer xl_tobnn. Upgrade to open it.',
                    "模型“{name}”的格式版本为 {version}，来自更新的 xl_tobnn。请升级后再打开。",
                    name=name,
                    version=document["version"],
                )
            )
        body = {"fingerprint": _decoded(str, document["fingerprint"]), "model": document["model"]}
        if document["version"] != VERSION or document["checksum"] != _digest(body):
            raise ValueError("wrong checksum")
        model: Model = _decoded(Model, body["model"])
        check_model(model)
        int(body["fingerprint"], 16)
    except (ValueError, TypeError, KeyError, IndexError, RecursionError, OverflowError):
        raise damaged(name) from None
    vars(model)["fingerprint"] = body["fingerprint"]
    return model


def damaged(name: str) -> ModelError:
    return ModelError(
        Text(
            '"{name}" is damaged or is not an xl_tobnn model. Check the name, restore a copy, or train under another name.',
            "“{name}”已损坏或不是 xl_tobnn 模型。请核对名称、从备份恢复，或换一个名称重新训练。",
            name=name,
        )
    )


def is_model_text(start: bytes) -> bool:
    return FORMAT.encode() in start


def fingerprint_of(model: Model) -> str:
    return _digest(_encoded(model.named("")))[:12]


def _json(data: Any, sort_keys: bool = False) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False, sort_keys=sort_keys)


def _digest(data: Any) -> str:
    return hashlib.sha256(_json(data, sort_keys=True).encode()).hexdigest()


def _encoded(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _encoded(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, np.ndarray):
        return {"shape": list(value.shape), "values": value.astype(np.float64).ravel().tolist()}
    if isinstance(value, tuple):
        return [_encoded(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


@cache
def _field_types(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _decoded(kind: Any, data: Any) -> Any:
    """`data` as the annotated type `kind`. Only our own annotations choose what is built, never the data."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind == Floats:
        if not set(map(type, data["values"])) <= {float} or min(_decoded(tuple[int, ...], data["shape"])) < 0:
            raise TypeError(kind)
        return np.array(data["values"], dtype=np.float64).reshape(data["shape"])
    if is_dataclass(kind) and isinstance(kind, type):
        return kind(**{name: _decoded(field, data[name]) for name, field in _field_types(kind).items()})
    if origin is UnionType:
        return (
            data
            if type(data) in arguments
            else _decoded(next(k for k in arguments if k is not NoneType), data)
        )
    if origin is tuple and type(data) is list:
        return tuple(_decoded(arguments[0], item) for item in data)
    if origin is dict and type(data) is dict:
        return {key: _decoded(arguments[1], item) for key, item in data.items()}
    if kind is Any or (origin is Literal and data in arguments):
        return data
    if type(data) is not kind or (kind is float and not math.isfinite(data)):
        raise TypeError(kind)
    if kind is str:
        data.encode()  # refuses lone surrogates, which no workbook or console takes
    return data
