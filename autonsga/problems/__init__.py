"""Problems: the benchmark families, and the user's own."""
