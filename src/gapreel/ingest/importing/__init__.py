"""Recordings made from the files in which agents keep their sessions.

A harness reads one as timed entries, `draft.py` scrubs those onto disk, and `importer.py` puts
them in order as a journal. No picture is stored. Everything here blocks.
"""
