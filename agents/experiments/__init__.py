"""What `jaxgames train` runs: one run or a sweep, on any devices, saved as it goes."""
