"""The open session's steps."""
