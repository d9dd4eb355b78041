"""One module for each command. Each has `run(call) -> Result`."""
