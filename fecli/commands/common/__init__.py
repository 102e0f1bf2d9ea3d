"""What the commands share: the request, inputs, outputs, checks and Dask."""
