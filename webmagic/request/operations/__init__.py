"""What each kind of request takes, stores and shows. Nothing here does any I/O."""

from webmagic.request.operation import Operation
from webmagic.request.operations.add import ADD
from webmagic.request.operations.capture import CAPTURE
from webmagic.request.operations.decisions import DECISIONS
from webmagic.request.operations.fetch import FETCH
from webmagic.request.operations.reading import READING
from webmagic.request.operations.records import RECORDS
from webmagic.request.operations.search import SEARCH

__all__ = ["ADD", "CAPTURE", "DECISIONS", "FETCH", "OPERATIONS", "READING", "RECORDS", "SEARCH"]

# By the `kind` that snapshots, recordings and the audit store.
OPERATIONS: dict[str, Operation] = {
    operation.name: operation
    for operation in (SEARCH, FETCH, CAPTURE, ADD, RECORDS, READING, DECISIONS)
}
