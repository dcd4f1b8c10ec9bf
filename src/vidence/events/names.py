"""What the tables call the ways of using several features."""

LATE_FUSION, JOINT = "late_fusion", "joint"
BEST = "best"
"""In place of a method: the late fusion of each feature's best one."""
