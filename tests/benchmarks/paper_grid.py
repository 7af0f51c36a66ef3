"""Wall time, CPU time and peak memory of the paper's 4,320 runs on two processes, figures included.

python tests/benchmarks/paper_grid.py NEW_FOLDER
"""

import contextlib
import sys
import time
from pathlib import Path

import psutil


def main(folder):
    if Path(folder).exists():
        sys.exit(f"{folder} exists, and a resumed run would not be the whole grid")
    started, cpu_seconds, peak = time.monotonic(), {}, 0
    root = psutil.Popen([sys.executable, "-m", "pacmdp.cli", "reproduce", "10", "11", "12", "--jobs=2", "-o", folder])
    while root.poll() is None:
        resident = 0
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in [root, *root.children(recursive=True)]:
                resident += process.memory_info().rss
                cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
        peak = max(peak, resident)
        time.sleep(0.25)
    print(f"{len(list(Path(folder).glob('sweeps/*/runs/*.npy')))} runs, {len(cpu_seconds)} processes")
    print(f"wall {time.monotonic() - started:.0f} s, CPU {sum(cpu_seconds.values()):.0f} s, peak {peak / 1e6:.0f} MB")
    return root.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
