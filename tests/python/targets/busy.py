"""Threads that call, collect and compile without rest. Each function is named after its caller."""

import gc
import itertools
import sys
import threading
import zlib

TEMPLATE = """
def tree_c_{0}():
    for _ in range(2000):
        tree_c_{0}_a()
def tree_c_{0}_a():
    return [{{}}, {{}}]
"""


class Node:
    def __init__(self):
        self.cycle = self

    def tree_a_a(self):
        return self.tree_a_a_a()

    def tree_a_a_a(self):
        return [Node(), Node()]


def tree_a_b():
    for item in range(3):
        yield tree_a_b_a(item)


def tree_a_b_a(item):
    return item * item


def tree_a():
    for _ in range(300):
        Node().tree_a_a()
        sum(tree_a_b())


def tree_b_a(item):
    try:
        tree_b_a_a()
    except ValueError:
        return -item


def tree_b_a_a():
    raise ValueError


def tree_b_b():
    zlib.compress(bytes(20000))


def tree_b():
    sorted(range(500), key=tree_b_a)
    tree_b_b()


def tree_c(serial):
    """New code each time, at the addresses that the last has just left."""
    scope = {}
    exec(TEMPLATE.format(serial % 10), scope)
    scope[f"tree_c_{serial % 10}"]()
    scope.clear()


def tree_d():
    gc.collect(1)


def tree():
    for serial in itertools.count():
        tree_a()
        tree_b()
        tree_c(serial)
        tree_d()


for _ in range(int(sys.argv[1])):
    threading.Thread(target=tree, daemon=True).start()
print("ready", flush=True)
sys.stdin.read()
