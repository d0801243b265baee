"""The one multilingual teacher behind the shipped models: training it, and keeping its labels."""
