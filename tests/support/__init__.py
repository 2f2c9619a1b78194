"""Helpers that the tests share. None of them shares code with the product."""
