"""The Cube R-CNN head: proposals, classified rectangles, and a cube for each."""
