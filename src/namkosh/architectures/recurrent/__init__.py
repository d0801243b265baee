"""The `recurrent` kind: the nine models of Lima et al. 2023 (PLoS ONE 18(9) e0287818), section 5."""
