"""The columns of each kind of frame."""

SEARCH = (
    *("query", "position", "title", "url", "snippet", "author", "published"),
    *("truncated", "notice", "provider", "retrieved_at", "hash", "invocation"),
)
SCHOLARLY = (
    *SEARCH,
    *("doi", "year", "venue", "abstract", "cited_by", "open_access_url", "retracted"),
)
FETCH = (
    *("url", "final_url", "status", "http_status", "content_type", "title", "author"),
    *("published", "text", "truncated", "error", "notice", "provider", "retrieved_at"),
    *("hash", "body_hash", "invocation"),
)
