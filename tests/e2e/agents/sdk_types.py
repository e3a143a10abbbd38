"""Checks recorded requests against the types in the makers' SDKs. A key that a type lacks is an error.

The argument is a file with one JSON object on each line, which has a `path` and a `body`.
"""

import json
import sys
import types
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, NotRequired, Required, Union, get_args, get_origin

from anthropic.types.beta import message_create_params
from google.genai import types as gemini
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from openrouter.components import ChatRequestTypedDict
from typing_extensions import TypeAliasType, get_type_hints, is_typeddict


@cache
def fields(kind: type) -> dict[str, object]:
    return get_type_hints(kind, include_extras=True)


def faults(value: object, kind: object, at: str) -> list[str]:
    """Where a JSON value departs from a type. Of a union's members, the nearest counts."""
    origin, members = get_origin(kind), get_args(kind)
    if isinstance(kind, TypeAliasType):
        return faults(value, kind.__value__, at)
    # The only generic alias in these SDKs is OpenRouter's `Nullable`.
    if origin in (Required, NotRequired, Annotated) or isinstance(origin, TypeAliasType):
        return faults(value, members[0], at)
    if origin in (Union, types.UnionType):
        found = [faults(value, member, at) for member in members]
        return min(
            found,
            key=lambda it: (
                bool(it),
                any(f"{at}.type:" in f or f"{at}:" in f for f in it),
                len(it),
            ),
        )
    if isinstance(kind, type) and is_typeddict(kind) and isinstance(value, dict):
        return object_faults(value, fields(kind), at)
    if isinstance(origin, type) and issubclass(origin, Mapping):
        fits = isinstance(value, dict)
    elif isinstance(origin, type) and issubclass(origin, Iterable) and isinstance(value, list):
        return [
            fault
            for index, item in enumerate(value)
            for fault in faults(item, members[0], f"{at}[{index}]")
        ]
    elif origin is Literal:
        fits = value in members
    else:
        plain = (int, float) if kind is float else kind
        fits = kind in (object, str, int, float, bool, type(None)) and isinstance(value, plain)  # type: ignore[arg-type]
    return [] if fits else [f"{at}: {json.dumps(value)[:80]} is no {str(kind)[:80]}"]


def object_faults(value: dict[str, object], known: dict[str, object], at: str) -> list[str]:
    found = [
        f"{at}.{key}: missing"
        for key, kind in known.items()
        if get_origin(kind) is Required and key not in value
    ]
    for key, item in value.items():
        found += (
            faults(item, known[key], f"{at}.{key}") if key in known else [f"{at}.{key}: unknown"]
        )
    return found


def check_gemini(body: dict[str, list[object]]) -> None:
    """These models refuse unknown keys themselves."""
    for content in body.pop("contents"):
        gemini.Content.model_validate_json(json.dumps(content))
    config = body.pop("generationConfig")
    gemini.GenerationConfig.model_validate_json(json.dumps(config))
    gemini.GenerateContentConfig.model_validate_json(json.dumps(body))


def main() -> None:
    kinds = {
        "/api/v1/chat/completions": ChatRequestTypedDict,
        "/v1/messages": message_create_params.MessageCreateParams,
        "/v1/responses": response_create_params.ResponseCreateParams,
        "/v1/chat/completions": completion_create_params.CompletionCreateParams,
    }
    requests = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    found: set[str] = set()
    for request in requests:
        if kind := kinds.get(request["path"].split("?")[0]):
            found.update(faults(request["body"], kind, "body"))
        else:
            check_gemini(request["body"])
    if found or not requests:
        sys.exit("\n".join(sorted(found)) or "there is no request")


if __name__ == "__main__":
    main()
