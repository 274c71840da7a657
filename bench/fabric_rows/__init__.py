"""The groups of rows in bench/fabric.py. Each has a `measure` that takes a subnet with a manager."""
