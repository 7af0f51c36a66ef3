"""Running many claims, on all cores."""

from collections.abc import Callable, Sequence

import joblib

from pacmdp.checking.claims import Claim
from pacmdp.checking.registry import load_claims, select
from pacmdp.checking.runner import Outcome, is_about, run, skipped
from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.fields import Fields
from pacmdp.model.files.problems import load
from pacmdp.model.files.storage import FilePath

_MOST_WORKERS = 8


def verify(
    *patterns: str,
    on: Fields | FilePath | None = None,
    seed: int = 0,
    examples: int | None = None,
    deep: bool = False,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Outcome]:
    """Check the claims whose ids match the globs in `patterns`. A pattern ending in `.py` is a file of claims.

    The outcomes depend on `seed` and `examples`, and not on `jobs`.
    """
    for name, count in (("examples", examples), ("jobs", jobs)):
        if count is not None:
            arrays.whole(arrays.positive(count, name), name)
    files = claim_files(patterns)
    chosen = select(load_claims(files), [pattern for pattern in patterns if pattern not in files])
    problem = on if on is None or isinstance(on, Fields) else load(on)
    if problem is not None and not any(is_about(found, problem) for found in chosen):
        raise InputError("on", f"none of these claims is a statement about given {problem.kind} problems")
    outcomes = {
        found.id: skipped(found, "slow: runs under --deep, or when named in full")
        for found in chosen
        if found.deep and not deep and found.id not in patterns
    }
    # Listed cases are the long, indivisible runs, so they start first.
    queue = sorted((found for found in chosen if found.id not in outcomes), key=_is_generated)
    workers = 1 if len(queue) < 4 and not deep else jobs or min(joblib.cpu_count(), _MOST_WORKERS)
    progress(0, len(queue))
    tasks = (joblib.delayed(_run_by_id)(files, found.id, seed, examples, problem) for found in queue)
    for done, outcome in enumerate(joblib.Parallel(workers, batch_size=1, return_as="generator_unordered")(tasks), 1):
        outcomes[outcome.id] = outcome
        progress(done, len(queue))
    return [outcomes[found.id] for found in chosen]


def claim_files(patterns: Sequence[str]) -> list[str]:
    return [pattern for pattern in patterns if pattern.endswith(".py")]


def _is_generated(claim: Claim) -> bool:
    return claim.given is not None


def _run_by_id(files: list[str], id: str, seed: int, examples: int | None, on: Fields | None) -> Outcome:
    return run(load_claims(files)[id], seed=seed, examples=examples, on=on)
