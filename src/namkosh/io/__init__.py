"""Reading and writing files: text, tables, archives and model directories."""
