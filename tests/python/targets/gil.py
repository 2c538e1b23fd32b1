"""One thread sleeps in C with the GIL, and another wants it."""

import ctypes
import os
import sys
import threading

woken, wake = os.pipe()


def starve():
    os.read(woken, 1)


def hog():
    ctypes.PyDLL(sys.argv[1]).extension_hold(wake)


# Without a limit to its wait, the starved thread stays asleep for the test to find.
sys.setswitchinterval(600)
starved = threading.Thread(name="starved", target=starve)
hogging = threading.Thread(name="hogging", target=hog)
starved.start()
hogging.start()
starved.join()
hogging.join()
