"""Runs sparsefit and its peers side by side. scripts/benchmark.sh is the way in."""
