"""The `fast` kind: a small window network with an early-exit gate, distilled from a teacher."""
