"""Stands in for an agent. Each line of input is a shell command and its input, which it runs as a
tool runs a hook, or a number of bytes to allocate."""

import json
import os
import subprocess
import sys

print(os.getpid(), flush=True)
for line in sys.stdin:
    order = json.loads(line)
    if isinstance(order, int):
        hoard = b"x" * order
    else:
        subprocess.run(order[0], shell=True, input=order[1], text=True, check=True)
    print("done", flush=True)
