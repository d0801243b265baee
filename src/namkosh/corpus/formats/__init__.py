"""One module per file format. `namkosh.corpus.registry` lists them."""
