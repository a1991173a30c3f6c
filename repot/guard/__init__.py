"""What a plan would destroy, and whether it may."""
