"""Learning from labels of bags: instances, their labels, and pooling."""
