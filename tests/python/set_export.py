"""set_export.py FROM TO SYMBOL VALUE: copies a program, with a new value in an exported int."""

import os
import re
import subprocess
import sys

source, copy, symbol, value = sys.argv[1:]
symbols = subprocess.check_output(["nm", "-D", source], text=True)
address = int(re.search(rf"^(\w+) . {symbol}$", symbols, re.M)[1], 16)
segments = subprocess.check_output(["readelf", "-lW", source], text=True)
with open(source, "rb") as file:
    image = bytearray(file.read())
for fields in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", segments):
    offset, start, size = (int(field, 16) for field in fields)
    if start <= address < start + size:
        at = address - start + offset
        image[at : at + 4] = int(value, 0).to_bytes(4, "little")
with open(copy, "wb") as file:
    file.write(image)
os.chmod(copy, 0o755)
