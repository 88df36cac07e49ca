"""Timings: beside the peers (``python -m benchmarks.compare``), across commits, and per kernel."""
