"""The DataFrames that webmagic returns, and the reading of those that users pass back.

Frames are built from snapshots alone (`build`), so a better parser never changes an old table.
`table` holds the DataFrame subclass, which displays through a `views.view.View`.
`validate` and `provenance` read frames that may have been edited, merged or saved as CSV.
"""
