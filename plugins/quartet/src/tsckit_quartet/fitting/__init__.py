"""Plans a fit within its limits, and trains the members.

Each of these may use only those after it: `timing`; `training`; `ridge` and `trees`; `matrices`,
`calibration`, `spikes` and `context`; `planning`; `cases` and `workers`.
"""
