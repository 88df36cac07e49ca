"""What a result's unit is called. The command line needs this before it loads NumPy."""

import math


def unit_name(base: float) -> str:
    return {math.e: "nats", 2: "bits"}.get(base, f"base-{base:g} units")
