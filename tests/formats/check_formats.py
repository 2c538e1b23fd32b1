"""check_formats.py speedscope|trace FILE: checks a file, and prints its weight for each stack."""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import jsonschema

SCHEMA = Path(__file__).resolve().parents[2] / ".cache/formats/file-format-schema.json"


def speedscope(document: Any) -> Counter[str]:
    jsonschema.validate(document, json.loads(SCHEMA.read_text()))
    names = [frame["name"] for frame in document["shared"]["frames"]]
    weights: Counter[str] = Counter()
    for profile in document["profiles"]:
        assert sum(profile["weights"]) == profile["endValue"] - profile["startValue"]
        for sample, weight in zip(profile["samples"], profile["weights"], strict=True):
            weights[";".join(names[index] for index in sample)] += weight
    return weights


def trace(document: Any) -> Counter[str]:
    """Slices must nest, and time must not run backwards."""
    stacks: defaultdict[int, list[str]] = defaultdict(list)
    clocks: dict[int, int] = {}
    weights: Counter[str] = Counter()
    for event in document["traceEvents"]:
        tid, stack = event["tid"], stacks[event["tid"]]
        if event["name"] == "thread_name":
            assert tid not in clocks, "two threads share a track"
            clocks[tid] = 0
        if event["ph"] == "M":
            continue
        assert event["ts"] >= clocks[tid]
        if stack:
            weights[";".join(stack)] += event["ts"] - clocks[tid]
        clocks[tid] = event["ts"]
        if event["ph"] == "B":
            stack.append(event["name"])
        else:
            assert event["ph"] == "E" and stack.pop() == event["name"]
    assert not any(stacks.values())
    return +weights


if __name__ == "__main__":
    check = {"speedscope": speedscope, "trace": trace}[sys.argv[1]]
    for frames, total in sorted(check(json.loads(Path(sys.argv[2]).read_bytes())).items()):
        print(frames, total)
