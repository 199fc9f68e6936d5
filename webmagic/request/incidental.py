"""The closed lists of headers and cookies that are no part of what a request asks."""

import re

# These describe the client or the transport.
_INCIDENTAL_HEADERS = frozenset({
    "accept-encoding", "cache-control", "connection", "content-length", "content-md5", "date",
    "dnt", "expect", "from", "keep-alive", "pragma", "priority", "proxy-authorization",
    "proxy-connection", "te", "transfer-encoding", "upgrade-insecure-requests", "user-agent",
    # Tracing and retrying
    "b3", "baggage", "idempotency-key", "sentry-trace", "traceparent", "tracestate",
    "x-amzn-trace-id", "x-cloud-trace-context", "x-correlation-id", "x-request-id",
    # What the clouds' SDKs say of themselves and of the moment
    "x-amz-content-sha256", "x-amz-date", "x-amz-user-agent", "x-client-info", "x-client-source",
    "x-elastic-client-meta", "x-goog-api-client", "x-goog-gcs-idempotency-token",
    "x-ms-client-request-id", "x-ms-date", "x-ms-useragent",
})  # fmt: skip
_INCIDENTAL_FAMILIES = ("amz-sdk-", "x-b3-", "x-datadog-", "x-fern-", "x-stainless-")
# CDNs and load balancers give these to every visitor, often in the middle of a redirect.
ROUTING_COOKIE = re.compile(r"__cf_bm|__cflb|_cfuvid|AWS[AE]LB\w*|ARRAffinity\w*|BIGipServer.*")


def is_incidental_header(name: str) -> bool:
    return name in _INCIDENTAL_HEADERS or name.startswith(_INCIDENTAL_FAMILIES)
