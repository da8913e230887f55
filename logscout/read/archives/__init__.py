"""An archive is read as a folder would be: `bundle.zip/logs/api.log` names a member.

Its logs are unpacked in one pass, end to end into one private file in the cache, so nothing is ever
written under a member's name. That file is named by a hash of the archive, and so is never stale.

    members.py     answers "which members does this path mean", through
    kept.py        which finds the unpacked file, or has it made again by
    unpacking.py   which takes the entries of zips.py and tars.py that selection.py wants,
    spool.py       and writes their text.
"""
