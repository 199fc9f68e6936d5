"""The proxy through which capture sees subprocesses, spawned workers and native libraries."""
