"""Each stage of 3DiffTection, as the training loop sees it."""
