"""The restorer and the guard behind HTTP. It needs the `serve` extra."""
