"""python_frames.py folded|py-spy: each thread's Python frames, in a form to compare."""

import json
import re
import sys


def from_folded():
    for line in sys.stdin:
        frames = line.rsplit(" ", 1)[0].split(";")
        matches = (re.fullmatch(r"(?:\S*\.)?(\S+) .*/(\w+\.py):(\d+)", frame) for frame in frames)
        yield [match.groups() for match in matches if match]


def from_py_spy():
    for thread in json.load(sys.stdin):
        yield [
            (frame["name"], frame["filename"].rpartition("/")[2], str(frame["line"]))
            for frame in reversed(thread["frames"])
        ]


for stack in sorted(from_folded() if sys.argv[1] == "folded" else from_py_spy()):
    print("thread")
    for function, file, number in stack:
        print(f"  {function} {file}:{number}")
