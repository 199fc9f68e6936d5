"""Which handler answers each operation. Only the one that is asked for is imported."""

from __future__ import annotations

from webmagic.broker.base_handler import Handler
from webmagic.broker.runtime.context import Context
from webmagic.request.operation import Operation
from webmagic.request.operations import ADD, FETCH, RECORDS, SEARCH


def handler_for(operation: Operation, context: Context) -> Handler:
    if operation is SEARCH:
        from webmagic.broker.search.search_handler import SearchHandler

        return SearchHandler(context)
    if operation is FETCH:
        from webmagic.broker.fetch.fetch_handler import FetchHandler

        return FetchHandler(context)
    from webmagic.broker.supplied.file_handlers import AddHandler, RecordsHandler

    assert operation in (ADD, RECORDS)
    return AddHandler(context) if operation is ADD else RecordsHandler(context)
