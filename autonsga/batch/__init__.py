"""Many runs at once: on threads, processes or Dask, with progress and a journal."""
