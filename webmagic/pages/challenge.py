def is_challenge(title: str | None, text: str) -> bool:
    return (title or "").lower().startswith("just a moment")
