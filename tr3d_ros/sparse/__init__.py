"""Sparse voxel grids under MinkowskiEngine's rules, and the engines that convolve over them."""
