"""The papers' experiments: their protocols, and the figures drawn from them."""
