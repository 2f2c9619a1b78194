"""ofcap measured beside its peers. Run it with `make bench`."""
