"""python_frames.py folded|py-spy: each thread's name and Python frames, in a form to compare."""

import json
import re
import sys


def from_folded():
    for line in sys.stdin:
        thread, *frames = line.rsplit(" ", 1)[0].split(";")
        matches = (re.fullmatch(r"(?:\S*\.)?(\S+) .*/(\w+\.py):(\d+)", frame) for frame in frames)
        yield thread, [match.groups() for match in matches if match]


def from_py_spy():
    for thread in json.load(sys.stdin):
        frames = [
            (frame["name"], frame["filename"].rpartition("/")[2], frame["line"])
            for frame in reversed(thread["frames"])
        ]
        yield thread["thread_name"], frames


for name, stack in sorted(from_folded() if sys.argv[1] == "folded" else from_py_spy()):
    print(name)
    for function, file, number in stack:
        print(f"  {function} {file}:{number}")
