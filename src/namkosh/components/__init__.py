"""The interfaces and serialization of model components, and the components that several architectures share."""
