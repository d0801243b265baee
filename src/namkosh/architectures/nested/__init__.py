"""The `nested` kind: a BiLSTM or a pretrained encoder under a span decoder, or under that of HelaNER 2.0."""
