"""What all architectures' trainers share: settings, data splits, the training context and word embeddings."""
