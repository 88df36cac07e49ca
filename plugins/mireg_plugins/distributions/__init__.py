"""The built-in distributions, each with its exact mutual information."""
