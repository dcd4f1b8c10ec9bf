"""The parts from which a bank of concept detectors is trained."""
