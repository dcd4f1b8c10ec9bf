"""What the job in this process may use: its threads, and the cache."""

from vidence.pipeline.engine.folders import CACHE
from vidence.pipeline.engine.journal import SLOTS, Journal

threads = 1
not_before = 0
"""For a job that Snakemake was told to force, as by `-R`, the time of that run."""


def open_cache(name: str, first_slot: int = 0, last_slot: int = SLOTS - 1) -> Journal:
    """Where the job looks for work of its own kind before it does any, and keeps what it does."""
    return Journal(f"{CACHE}/{name}", first_slot, last_slot, not_before)
