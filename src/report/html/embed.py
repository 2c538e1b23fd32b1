#!/usr/bin/env python3
"""embed.py OUTPUT.c TEMPLATE STYLE LICENCES SCRIPT...

Joins the page's parts into the two C strings that stand before and after its data. The page's
Content-Security-Policy names the script and the style by their hashes.
"""

import base64
import hashlib
import html
import string
import sys
from pathlib import Path


def policy_source(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def c_array(name: str, text: str) -> str:
    return f"const unsigned char {name}[] = {{ {', '.join(map(str, text.encode()))}, 0 }};\n"


def main(output: str, *inputs: str) -> None:
    template, style, licences, *scripts = (Path(path).read_text("utf-8") for path in inputs)
    script = '"use strict";\n' + "\n".join(scripts)
    parts = {
        "style": style,
        "style_hash": policy_source(style),
        "script": script,
        "script_hash": policy_source(script),
        "licences": html.escape(licences, quote=False),
    }
    head, tail = (string.Template(half).substitute(parts) for half in template.split("$data"))
    Path(output).write_text(c_array("html_page_head", head) + c_array("html_page_tail", tail))


if __name__ == "__main__":
    main(*sys.argv[1:])
