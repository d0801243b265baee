"""The `vote` kind: weighted majority voting over trained models."""
