"""What a batch runs on: its home, context, jobs, threads and permissions."""
