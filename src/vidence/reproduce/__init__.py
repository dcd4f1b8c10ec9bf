"""The protocols and figures of the learners' published tables."""
