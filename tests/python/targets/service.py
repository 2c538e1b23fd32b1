"""Threads that are blocked at known places. Its argument is the library built from extension.c."""

import ctypes
import functools
import os
import sys
import threading

extension = ctypes.CDLL(sys.argv[1])
never, _ = os.pipe()
arrived = threading.Semaphore(0)


def block(password="hunter2"):
    arrived.release()
    os.read(never, 1)  # The leaf's line.


def traced(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


class Store:
    def __init__(self):
        self.size

    @property
    def size(self):
        return list(self.rows())

    def rows(self):
        yield self.fetch()

    @traced
    def fetch(self):
        def retry():
            block()

        retry()


class Worker(threading.Thread):
    def run(self):
        vars(self)  # Makes the interpreter turn its attributes into a dict.
        Store()


def called_back():
    extension.extension_wait(never, ctypes.CFUNCTYPE(None)(arrived.release))


def calls_extension():
    extension.extension_call(ctypes.CFUNCTYPE(None)(called_back))


def größe():
    def 待つ():
        block()

    待つ()


def recurse(depth):
    recurse(depth - 1) if depth else block()


threads = [
    Worker(name="a-name-longer-than-the-kernel-keeps"),
    threading.Thread(name="native", target=calls_extension),
    threading.Thread(name="wörker-🐍", target=größe),
    threading.Thread(name="deep", target=recurse, args=(499,)),
]
for thread in threads:
    thread.daemon = True
    thread.start()
    arrived.acquire()
print("ready", flush=True)
sys.stdin.read()
