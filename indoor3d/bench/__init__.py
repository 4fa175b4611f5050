"""`indoor3d bench`: every model, engine and precision, taking turns on the same messages."""
