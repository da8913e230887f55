"""From a summary's counts to episodes, and each one's likeliest cause. It reads no log.

Say a pool is shrunk at 08:00, runs dry at 14:17, and checkouts fail:

    detect/      "HikariPool … not available" is new from 14:17; "POST /checkout 503" surges
    routine      neither follows a restart, nor comes back every night
    episodes     they overlap, so they are one episode, from 14:17, ongoing
    score        the exception outranks the 503, which only reports it
    clues        the 08:00 deploy shares the words "hikari" and "pool" with it
    extent       58 of 140 checkouts failed, and no host or version sets them apart

What words mean is decided in summary/meanings.py, and every number is in weights.py.
"""
