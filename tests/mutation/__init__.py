"""The mutation proof: each planted fault must be caught by the suite that it names."""
