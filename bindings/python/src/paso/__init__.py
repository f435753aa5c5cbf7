"""Read and write ADIOS2's datasets and streams, with NumPy's indexing."""
