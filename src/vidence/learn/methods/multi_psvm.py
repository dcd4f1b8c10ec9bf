"""The multi-granular ∝SVM (Lai et al. 2014): the ∝SVM on windows of several lengths at once."""

from dataclasses import replace

from vidence.learn.methods import psvm

METHOD = replace(psvm.METHOD, granularities=None)
