"""`import` takes over a deployment that Nebari made, and can give it back."""
