"""What each kind of request takes, stores and shows. Nothing here does any I/O."""

from webmagic.operations.add import ADD
from webmagic.operations.base import Operation
from webmagic.operations.capture import CAPTURE
from webmagic.operations.fetch import FETCH
from webmagic.operations.records import RECORDS
from webmagic.operations.search import SEARCH

__all__ = ["ADD", "CAPTURE", "FETCH", "OPERATIONS", "RECORDS", "SEARCH"]

# By the `kind` that snapshots, recordings and the audit store.
OPERATIONS: dict[str, Operation] = {
    operation.name: operation for operation in (SEARCH, FETCH, CAPTURE, ADD, RECORDS)
}
