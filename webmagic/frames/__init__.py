"""The DataFrames that webmagic returns, and the reading of those that users pass back.

Frames are built from snapshots alone (`build`), so a better parser never changes an old table.
`table` and `full_table` hold the DataFrame subclasses, which choose a view from `views`.
`validate` and `provenance` read frames that may have been edited, merged or saved as CSV.
"""
