"""What is asked: operations, their options, what people type, and credentials. No I/O."""
