"""The follow-ups: show, search, trace and export."""
