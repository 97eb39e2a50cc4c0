"""What everything stands on: errors, limits, settings, a model's spec, edits, the probe and the trace."""
