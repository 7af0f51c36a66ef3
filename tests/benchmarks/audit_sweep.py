"""The audit's power and its false alarms: python tests/benchmarks/audit_sweep.py [SEEDS|FIRST:END [QUANTITY...]]"""

import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[2]
sys.path += [str(ROOT / "tests"), str(ROOT / "docs" / "examples")]

import numpy_implementation  # noqa: E402

from pacmdp.oracle import audit  # noqa: E402
from pacmdp.oracle.contracts import chosen  # noqa: E402
from planted_faults import faults, right  # noqa: E402


def main(seeds="20", *only):
    names, missed, blamed, seconds, lost = chosen(only or None), Counter(), 0, [], Counter()
    planted = {name: faults(name) for name in names}
    for seed in range(*map(int, seeds.split(":"))):
        started = time.process_time()
        ours = audit({name: right(name) for name in names}, seed=seed)
        seconds.append(time.process_time() - started)
        for subject, found in (("float", ours), ("numpy", audit(numpy_implementation, only=names, seed=seed))):
            for finding in found.quantities:
                lost[subject] += len(finding.accuracy)
                if finding.status == "fail" or (subject == "float" and finding.status != "pass"):
                    blamed += 1
                    print(f"seed {seed}, {subject}: {finding}", flush=True)
        for name in names:
            for label, function in planted[name].items():
                missed[name, label] += audit({name: function}, seed=seed, shrink=False)[name].status != "fail"
        print(f"seed {seed}: {seconds[-1]:.1f} CPU s; missed so far: {list(+missed)}", file=sys.stderr, flush=True)
    for (name, label), count in (+missed).items():
        print(f"missed on {count} seeds: {name}: {label}")
    counts = list(map(len, planted.values()))
    print(f"{sum(counts)} faults in {len(names)} quantities, at least {min(counts)} each; {missed.total()} misses")
    print(f"{blamed} false alarms; accuracy lost: {dict(+lost)}")
    print(f"CPU s per audit of the float backend: first {seconds[0]:.1f}, median {median(seconds):.1f}")
    return int(bool(blamed or missed.total()))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
