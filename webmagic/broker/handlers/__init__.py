"""How each operation is answered from the cache or from providers."""

from __future__ import annotations

from importlib import import_module

from webmagic.broker.handlers.base import Handler
from webmagic.broker.runtime.context import Context
from webmagic.operations.base import Operation


def handler_for(operation: Operation, context: Context) -> Handler:
    module, _, name = operation.handler.rpartition(".")
    handler: type[Handler] = getattr(import_module(f"{__name__}.{module}"), name)
    return handler(context)
