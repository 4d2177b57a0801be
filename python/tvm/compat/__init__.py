"""The names that other releases of Apache TVM use, laid over ours from outside.

`_table` lists them all. Nothing here is imported by its own path, and nothing depends on it.
"""
