"""Exports a transformers classifier to ONNX, and runs it without torch. docs/exporting.md describes the method."""

import os

# ONNX Runtime reports its use to Microsoft unless this is set when it starts. Only this package's modules import it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
