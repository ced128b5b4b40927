"""Triton's autotune lists. Only `autotuners` and `compiling` know Triton's insides."""
