"""All that ranking needs to know about the logs, in tables that are bounded and merge in any order.

scanner = Scanner()           or one that saved.py kept, which has read some of it already
scanner.feed(catalog)         reads what is new: counter.py counts, aggregator.py adds up
scan = scanner.snapshot()
summarize(catalog, scan)      lines the clocks up, applies --since, and names the patterns
"""
