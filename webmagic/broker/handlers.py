"""How each operation is answered from the cache or from providers."""

from __future__ import annotations

from importlib import import_module

from webmagic.broker.handler import Handler
from webmagic.broker.runtime.context import Context
from webmagic.request.operation import Operation


def handler_for(operation: Operation, context: Context) -> Handler:
    module, _, name = operation.handler.rpartition(".")
    handler: type[Handler] = getattr(import_module(f"{__package__}.{module}"), name)
    return handler(context)
