"""One reader for each source format. Each adds the content of a file to a `KnowledgeBaseBuilder`."""
