"""Knowledge bases: building one, opening one, and linking names to its entries."""
