"""Reads `@R.function`."""
