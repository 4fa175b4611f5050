"""Bags, frame folders, cloud files, JSONL and pictures."""
