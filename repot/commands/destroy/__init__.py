"""`destroy` tears a deployment down."""
