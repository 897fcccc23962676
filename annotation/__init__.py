"""The methods: arrays in, arrays out, no I/O."""
