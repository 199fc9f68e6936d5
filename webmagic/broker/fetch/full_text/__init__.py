"""Finding a scholarly work's full text by the open routes."""
