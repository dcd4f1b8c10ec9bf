"""Where a run keeps what, relative to its working folder."""

WORK, RESULTS, STORED = "work", "results", "stored"
CACHE = f"{WORK}/_cache"
OUTDATED = f"{WORK}/_outdated"
