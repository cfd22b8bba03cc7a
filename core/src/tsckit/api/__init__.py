"""What the commands do, as functions. Users reach them through `tsckit` itself.

It may use every layer but `toolkit`, `checks`, `scaffold` and `cli`.
"""
