"""The commands, each as a function. `repot` itself exports them."""
