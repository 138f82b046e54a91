"""From files, presets and overrides to a checked scenario, and back to TOML."""
