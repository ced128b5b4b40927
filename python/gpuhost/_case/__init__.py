"""One case of a Python variant, as the host drives it: its arrays, its calls and its verdict."""
