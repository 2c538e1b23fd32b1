"""Prints its minor version, then the line table of each function of argparse and what it means."""

import argparse
import ctypes
import sys
import types


def show(code):
    table = getattr(code, "co_linetable", None) or getattr(code, "co_lnotab", b"")
    lines = (
        max(0, ctypes.pythonapi.PyCode_Addr2Line(ctypes.py_object(code), offset))
        for offset in range(0, len(code.co_code), 2)
    )
    print(code.co_firstlineno, table.hex(), *lines)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            show(constant)


print(sys.version_info.minor)
with open(argparse.__file__, encoding="utf-8") as source:
    show(compile(source.read(), "argparse.py", "exec"))
