"""The server and the page of `jaxgames play`."""
