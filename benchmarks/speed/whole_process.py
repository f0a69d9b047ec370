"""Run a command, and print its seconds, peak MB and exit code: whole_process.py COMMAND...

A process of its own, since Linux counts a parent's peak memory as its child's too.
"""

import resource
import subprocess
import sys
import time

started = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
peak_kib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak_kib * 1024 / 10**6, code)
