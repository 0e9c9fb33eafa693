"""What the benchmarks share: generated text, a scratch install, and timing."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
ENDINGS = ["", "", "", "s", "ing", "ed", "ation"]


def vocabulary(size):
    rng = np.random.default_rng(0)
    lengths = np.minimum(1 + np.log10(np.arange(size) + 10).astype(int), 4)
    return np.array(
        ["".join(rng.choice(SYLLABLES, n)) + rng.choice(ENDINGS) for n in lengths], object
    )


def zipf(rng, size, count):
    """Ranks below `size`, drawn as word frequencies fall off."""
    return np.minimum((size ** rng.random(count)).astype(int), size - 1)


@contextmanager
def scratch_home():
    with tempfile.TemporaryDirectory() as folder:
        yield {**os.environ, "CYCLADES_HOME": folder, "CYCLADES_INTERNAL_HOSTS": "127.0.0.1"}


def own_memory(pid):
    """In MB, of a process and its children, without mapped files, which the kernel can drop."""
    with suppress(OSError, TypeError):
        own = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return int(own) // 1024 + sum(map(own_memory, children))
    return 0


def cyclades(env, *arguments):
    """Run the command. Returns its output, its seconds and its peak memory in MB."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        command = [Path(sys.executable).with_name("cyclades"), *map(str, arguments)]
        process, peak = subprocess.Popen(command, env=env, stdout=output), 0
        # A wait with a time-out polls, and would notice the end up to 50 ms late.
        (running := threading.Thread(target=process.wait)).start()
        while running.is_alive():
            peak = max(peak, own_memory(process.pid))
            running.join(0.1)
        seconds = time.perf_counter() - start
        assert process.returncode == 0, f"cyclades {arguments[0]} failed"
        output.seek(0)
        return output.read(), seconds, peak


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result
