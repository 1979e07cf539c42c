"""Python kernels as machine code: numba compiles them once, and later processes load them without numba."""
