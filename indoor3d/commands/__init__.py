"""One module per command. Each imports what is slow to import only when it runs."""
