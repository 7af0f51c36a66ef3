"""Find and store the witnesses of decoys: `python -m pacmdp.checking.record PATTERN...`."""

import json
import sys
from collections.abc import Sequence

from pacmdp.checking.ledger import claim_files
from pacmdp.checking.registry import load_claims, select
from pacmdp.checking.runner import refute_decoy
from pacmdp.checking.witnesses import encode, witness_file
from pacmdp.model.files.storage import read_json, write_text


def record(patterns: Sequence[str]) -> list[str]:
    """Store a shrunk witness for each generated claim's decoy. Returns the ids whose decoys survived."""
    files, survivors = claim_files(patterns), []
    claims = load_claims(files)
    for found in select(claims, [pattern for pattern in patterns if pattern not in files]):
        if found.decoy is None or found.decoy.witness is not None or found.given is None:
            continue
        witness, file = refute_decoy(found), witness_file(found)
        if witness is None:
            survivors.append(found.id)
            continue
        stored = (read_json(file) if file.exists() else {}) | {found.id: encode(dict(witness))}
        lines = [f"  {json.dumps(id)}: {json.dumps(stored[id])}" for id in claims if id in stored]
        file.parent.mkdir(exist_ok=True)
        write_text(file, "{\n" + ",\n".join(lines) + "\n}\n", overwrite=True)
    return survivors


if __name__ == "__main__":
    survived = record(sys.argv[1:])
    sys.exit("These decoys survived the search: " + ", ".join(survived) if survived else 0)
