"""The pacmdp command."""
