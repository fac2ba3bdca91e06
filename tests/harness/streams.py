"""A scripted reply as the events of each API."""

import hashlib
import json


def halves(text):
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]


def arguments_of(call):
    return call["raw"] if "raw" in call else json.dumps(call.get("arguments", {}))


def without_cache_marks(value):
    if isinstance(value, dict):
        return {k: without_cache_marks(v) for k, v in value.items() if k != "cache_control"}
    return [without_cache_marks(item) for item in value] if isinstance(value, list) else value


def signature(body, count, thinking):
    """Binds thinking to the system prompt, the tools and the first `count` messages."""
    bound = [body.get("system"), body.get("tools"), body["messages"][:count], thinking]
    text = json.dumps(without_cache_marks(bound), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def chat(reply, _body, usage):
    def chunk(delta, finish=None):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": None}

    yield chunk({"role": "assistant", "content": ""})
    for piece in halves(reply.get("reasoning", "")):
        yield chunk({reply.get("reasoning_field", "reasoning_content"): piece})
    for piece in halves(reply.get("text", "")):
        yield chunk({"content": piece})
    for index, call in enumerate(reply["calls"]):
        opening = {"index": index, "id": call["id"], "function": {"name": call["name"]}}
        yield chunk({"tool_calls": [opening]})
        for piece in halves(arguments_of(call)):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    finish = {"refusal": "content_filter"}.get(reply.get("finish"), reply.get("finish"))
    yield chunk({}, finish or ("tool_calls" if reply["calls"] else "stop"))
    if usage:
        counts = {"prompt_tokens": usage["input"], "completion_tokens": usage["output"]}
        cached = {"prompt_tokens_details": {"cached_tokens": usage["cached"]}}
        yield {"choices": [], "usage": counts | cached}
    yield "[DONE]"


def anthropic(reply, body, usage):
    counts = usage and {
        "input_tokens": usage["input"] - usage["cached"],
        "cache_read_input_tokens": usage["cached"],
    }
    yield {"type": "message_start", "message": {"usage": counts}}
    yield {"type": "ping"}
    blocks = []
    if "reasoning" in reply:
        deltas = [{"type": "thinking_delta", "thinking": p} for p in halves(reply["reasoning"])]
        signed = signature(body, len(body["messages"]), reply["reasoning"])
        deltas.append({"type": "signature_delta", "signature": signed})
        blocks.append(({"type": "thinking", "thinking": ""}, deltas))
    if "text" in reply:
        deltas = [{"type": "text_delta", "text": piece} for piece in halves(reply["text"])]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for call in reply["calls"]:
        pieces = halves(arguments_of(call))
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        start = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
        blocks.append((start, deltas))
    for index, (start, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = {"length": "max_tokens", "refusal": "refusal"}.get(reply.get("finish"))
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": reason or ("tool_use" if reply["calls"] else "end_turn")},
        "usage": usage and {"output_tokens": usage["output"]},
    }
    yield {"type": "message_stop"}


def responses(reply, _body, usage):
    items = []
    if "reasoning" in reply:
        summary = [{"type": "summary_text", "text": reply["reasoning"]}]
        item = {
            "type": "reasoning",
            "id": "rs_1",
            "summary": summary,
            "encrypted_content": "sealed",
        }
        items.append((item, "reasoning_summary_text", reply["reasoning"]))
    if "text" in reply:
        content = [{"type": "output_text", "text": reply["text"]}]
        item = {"type": "message", "role": "assistant", "content": content, "phase": "final_answer"}
        items.append((item, "output_text", reply["text"]))
    for call in reply["calls"]:
        item = {"type": "function_call", "id": "fc_" + call["id"], "call_id": call["id"]}
        item |= {"name": call["name"], "arguments": arguments_of(call)}
        items.append((item, "function_call_arguments", item["arguments"]))
    yield {"type": "response.created", "response": {"error": None}}
    for index, (item, kind, text) in enumerate(items):
        yield {"type": "response.output_item.added", "output_index": index, "item": {}}
        for piece in halves(text):
            yield {"type": f"response.{kind}.delta", "output_index": index, "delta": piece}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    counts = usage and {
        "input_tokens": usage["input"],
        "input_tokens_details": {"cached_tokens": usage["cached"]},
        "output_tokens": usage["output"],
    }
    reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(reply.get("finish"))
    response = {"usage": counts, "error": None, "incomplete_details": reason and {"reason": reason}}
    yield {"type": "response.incomplete" if reason else "response.completed", "response": response}
