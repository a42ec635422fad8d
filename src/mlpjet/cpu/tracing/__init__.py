"""The words that kernels are written in.

A kernel is a Python function that runs once, inside a Numba intrinsic. Arithmetic on a `Value`, `loop` and
`when` emit machine code; Python's own `for` and `if` are unrolled and decided while compiling.
"""
