"""The `tvmc` command."""
