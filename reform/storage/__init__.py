"""The model file. Nothing here knows the classes: they hand over plain records."""
