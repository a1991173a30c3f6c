"""`plan` says what a deploy would change. Every command that changes something plans first."""
