"""The kernel SVM solver, and kernels."""
