"""Recognisers: a donor and a few examples a word, as one ONNX model from landmarks to scores."""

import os

# ONNX Runtime reads this once, when it is first imported, and otherwise reports its use to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
