"""The PyTorch training loop, losses and layers that the neural kinds share."""
