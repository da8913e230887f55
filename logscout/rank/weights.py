"""Every number that the ranking of a system's logs depends on."""

# Seconds. In logs with no times, a line counts as one.
SKEW = 3  # Between two machines' clocks.
SETTLE = 10  # For a change to take hold.
RESTART = 30  # For a stopped process to be back.
QUIET = 900  # A pause in all the logs counts for no more than this.
DAY = 86_400

# Counts.
FEW = 3
MANY = 30
EXCERPT = 300  # Fewer events were cut out by someone, for the errors in them.
MOST_EPISODES = 6
MOST_SERIES = 1000  # Of each kind, that are looked at: the gravest, then the commonest.
MOST_BURSTS = 12  # Of one series.
MOST_PAIRS = 400  # Of steps.
USUAL_PAIR = 20  # Times that one step must have followed another to be expected to.

# Evidence is the natural logarithm of the odds against chance.
NOTABLE = 3.0
SIGNIFICANT = 7.0

RATIO = 3.0  # How many times more frequent, slower or larger is a change for the worse.
SLOWER_MS = 20.0
MOST = 0.8  # The share that counts as nearly all.
TRACE = 0.05  # And as next to none.

# What speaks for a line being behind a failure, on the scale of evidence. It needs NOTABLE.
LINK = {
    "change": 0.5,
    "same service": 1.5,
    "shared word": 2.5,
    "each change since": -0.7,
}

# What speaks for an anomaly being its episode's cause. Each is multiplied by a feature from 0 to 1.
CAUSE = {
    "error": 2.0,
    "warning": 1.4,
    "unexplained": 3.5,
    "crash": 1.8,
    "root": 1.3,
    "specific": 0.7,
    "remote": -1.3,
    "echo": -0.5,
    "request": -2.5,
    "harmless": -2.0,
    "aftermath": -1.2,
    "new": 0.5,
    "lasting": 1.8,
    "first to fail": 0.3,
    "early": 0.6,
    "late": -2.5,
    "chance": -2.5,
    "named by others": 0.7,
}
MARGIN = 0.7  # Over the next candidate, for a cause to be more than a guess.

# What makes an episode the one to tell of, beside the logarithm of its failures.
GRAVITY = {
    "ongoing": 1.0,
    "recent": 1.0,
    "asked time": 9.0,
    "asked words": 4.0,
}
