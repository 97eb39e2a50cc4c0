"""One sentence through the whole model, as a page and as a file that needs no server."""
