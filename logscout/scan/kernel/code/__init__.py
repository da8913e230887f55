"""The kernel's source, in the part of Python that numba compiles. Only compiling.py imports it."""
