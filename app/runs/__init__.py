"""Logging runs from users' own scripts.

`current` and `run` take the calls, `recorder` writes them to a journal in the `spool`, and `sender`, a process of its
own, delivers the journals. So training waits for no server or database, and loads neither.
"""
