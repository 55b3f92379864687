"""Each module here lists its top-level commands in `COMMANDS`."""
