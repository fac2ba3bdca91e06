"""What the real services demand of a request. Each check returns the conversation as
(role, text, call ids) turns, with a tool's result as ("tool", text, [id])."""

import base64
import json
import re

from .streams import signature


class Illegal(Exception):
    pass


def demand(condition, what):
    if not condition:
        raise Illegal(what)


def check_arguments(text):
    try:
        demand(isinstance(json.loads(text), dict), "arguments are not an object")
    except (TypeError, ValueError):
        raise Illegal("arguments are not a string of JSON") from None


def check_strict_schema(schema, all_required):
    if "items" in schema:
        check_strict_schema(schema["items"], all_required)
    if "properties" in schema:
        demand(schema.get("additionalProperties") is False, "a strict schema is open")
        complete = sorted(schema["required"]) == sorted(schema["properties"])
        demand(complete or not all_required, "a strict schema has optional members")
        for member in schema["properties"].values():
            check_strict_schema(member, all_required)


def check_tools(tools, schema_key, all_required):
    for tool in tools:
        demand(re.fullmatch(r"[\w-]{1,64}", tool["name"]), "a tool's name is illegal")
        if tool.get("strict"):
            check_strict_schema(tool[schema_key], all_required)


def check_order(turns):
    demand(turns and turns[0][0] == "user", "the user does not speak first")
    demand(turns[-1][0] != "assistant", "the assistant speaks last")
    waiting, seen, previous = [], set(), None
    for role, text, ids in turns:
        demand(text.strip() or (role == "assistant" and ids), f"a {role} message is empty")
        demand(role == "tool" or role != previous, "roles do not alternate")
        if role == "tool":
            demand(ids[0] in waiting, "a result has no call")
            waiting.remove(ids[0])
        else:
            demand(not waiting, "a call has no result")
            demand(all(ids) and len(seen | set(ids)) == len(seen) + len(ids), "an id is not unique")
            seen |= set(ids)
            waiting = list(ids)
        previous = role
    demand(not waiting, "a call has no result")
    return turns


def text_of(content):
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def images_in(value):
    """The bytes of each image in a request's messages, in order."""
    if isinstance(value, list):
        return [image for item in value for image in images_in(item)]
    kind = value.get("type") if isinstance(value, dict) else None
    if kind == "image":
        media_type, data = value["source"]["media_type"], value["source"]["data"]
    elif kind in ("image_url", "input_image"):
        url = value["image_url"]["url"] if kind == "image_url" else value["image_url"]
        media_type, data = re.fullmatch(r"data:(.*?);base64,(.*)", url).groups()
    else:
        inner = isinstance(value, dict) and (value.get("content") or value.get("output"))
        return images_in(inner) if inner else []
    image = base64.b64decode(data, validate=True)
    magic = {"png": b"PNG", "jpeg": b"\xff\xd8", "gif": b"GIF8", "webp": b"WEBP"}
    demand(magic[media_type.removeprefix("image/")] in image[:12], "an image has the wrong type")
    return [image]


def chat(body):
    check_tools([tool["function"] for tool in body.get("tools", [])], "parameters", True)
    demand(body["messages"][0]["role"] == "system", "there is no system message")
    turns = []
    for message in body["messages"][1:]:
        demand(message["role"] != "system", "a system message is not at the beginning")
        demand(message["role"] == "user" or not images_in(message), "an image is not the user's")
        calls = message.get("tool_calls", [])
        for call in calls:
            check_arguments(call["function"]["arguments"])
        ids = [message["tool_call_id"]] if message["role"] == "tool" else [c["id"] for c in calls]
        turns.append((message["role"], text_of(message["content"]), ids))
    return check_order(turns)


def anthropic(body):
    check_tools(body.get("tools", []), "input_schema", False)
    demand(body["max_tokens"] > 0, "max_tokens is missing")
    demand(json.dumps(body).count('"cache_control": {') <= 4, "there are too many cache marks")
    turns = []
    skipped = body["messages"][0]["content"][0]["type"] == "compaction"
    for index, message in list(enumerate(body["messages"]))[skipped:]:
        demand(
            message["role"] == ("user", "assistant")[(index - skipped) % 2],
            "roles do not alternate",
        )
        text, ids = "", []
        for block in message["content"]:
            if block["type"] == "thinking":
                signed = signature(body, index, block["thinking"])
                demand(
                    block["signature"] == signed, "thinking is bound to a different conversation"
                )
            elif block["type"] == "redacted_thinking":
                demand(block["data"], "redacted thinking has no data")
            elif block["type"] == "tool_use":
                demand(isinstance(block["input"], dict), "a call's input is not an object")
                demand(re.fullmatch(r"[\w-]+", block["id"]), "a call's id is illegal")
                ids.append(block["id"])
            elif block["type"] == "tool_result":
                demand(not text, "text comes before a result")
                demand(not (block.get("is_error") and images_in(block)), "an error has an image")
                turns.append(("tool", text_of(block["content"]), [block["tool_use_id"]]))
            elif block["type"] != "image":
                demand(block["text"].strip(), "a text block is empty")
                text += block["text"]
        if text or message["role"] == "assistant":
            turns.append((message["role"], text, ids))
    return check_order(turns)


def responses(body):
    check_tools(body.get("tools", []), "parameters", True)
    demand(body["store"] is False, "the response would be stored")
    turns = []
    for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
        if item["type"] == "reasoning":
            demand(item.get("encrypted_content") and "summary" in item, "Items are not persisted")
            follows = following and following.get("role") != "user"
            demand(follows, "reasoning came without its required following item")
        elif item["type"] == "function_call":
            check_arguments(item["arguments"])
            if not turns or turns[-1][0] != "assistant":
                turns.append(("assistant", "", []))
            turns[-1][2].append(item["call_id"])
        elif item["type"] == "function_call_output":
            turns.append(("tool", text_of(item["output"]), [item["call_id"]]))
        elif item["type"] != "message":
            continue  # the work of one of the provider's own tools
        elif item["role"] == "assistant" and turns and turns[-1][0] == "assistant":
            turns[-1] = ("assistant", turns[-1][1] + text_of(item["content"]), turns[-1][2])
        else:
            turns.append((item["role"], text_of(item["content"]), []))
    return check_order(turns)
