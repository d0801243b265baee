"""The LSTM statement classifier of HelaNER 2.0 (Priyadarshana and Ranathunga), figure 2."""
