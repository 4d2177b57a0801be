"""How operators that several frameworks have are written in ours."""
