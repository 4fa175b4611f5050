"""The scores of one or more models, as tables in a terminal or as a page."""
