"""What `indoor3d doctor` finds out about an installation, and about live topics or a bag."""
