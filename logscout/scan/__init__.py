"""Chunks to events. `read_events` is the only reader: scan, search, trace and export are its sinks.

    shapes.py        cuts each line into its shape and its slots
    shape_cache.py   has one line of each new shape parsed, and keeps what was learned:
      forks.py         which slots change the line's meaning, and so go into its key
      plans.py         its level and variant, and in which slots its time and ids lie
      measures.py      which of its fields are counted, and which measured
    times.py         gives each line its time
    events.py        does all of that for a batch of chunks, and joins lines into events

Whatever is done for every line is done by kernel/. ARCHITECTURE.md follows one line through.
"""
