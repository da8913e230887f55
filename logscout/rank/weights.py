"""Every number that ranking depends on."""

# Surprise is the natural logarithm of the odds against something being chance.
SIGNIFICANT = 7.0
CERTAIN = 30.0  # More than this adds nothing, so that loudness cannot buy first place.
# Below this, an error that keeps coming is chronic.
ORDINARY = 2.5

# How large a change must be to count.
SURGE_RATIO = 4.0
SLOWDOWN_RATIO = 3.0
SLOWDOWN_MS = 20.0
BLIP_MS = 3000  # A slowdown that is over this soon, as at a reload, is none.
SILENCE_RATIO = 4.0  # Against the longest other pause.
USUAL_SUCCESSOR = 0.97  # The share of a step's occurrences that its successor must follow.

# The ends of a log, as shares of its span, in which errors may be start-up or shutdown.
EDGE = 0.04
# A failure can set off others until this share of the span after its last line.
REACH = 0.15
# Background that starts during the first finding, or this long before it, is listed first.
LEAD_UP_MS = 5000

# A line's claim to be the trigger is its surprise at lying just before the onset, plus its words.
CHANGE_WORDS = 2.0
LIFECYCLE_WORDS = 1.0
NO_WORDS = -1.0
TRIGGER_NEEDS = 3.1
TRIGGER_FALLBACK = 2.2  # For the latest of many deploys, where nothing rarer came before.
TRIGGER_RUNNER_UP = 2.0  # How far behind the best claim another is still shown.
TRIGGER_VOUCHES = 5.5  # With such a claim, a change also makes a doubtful failure a clear one.

# The surprise that a lone error needs, at lying so near before an onset, to be taken for its start.
FORERUNNER_NEEDS = 4.0

# What each signal adds to a suspect's score, at most.
STRENGTH = 3.0
SYMPTOM = {"error": 1.0, "silent": 1.0, "skipped": 1.0, "slow": 0.0, "warning": 0.3}
CRASH = 0.8
ROOT = 0.5
FIRST = 2.5
TRIGGER = 1.0
QUESTION = 5.0
STEADY = 2.0  # The whole score of a chronic error, where there is no incident.

# The worth of each kind of line in a build log. Repeats and later ones of a kind are worth less.
BUILD_LINES = {"test": 0.95, "diagnostic": 0.95, "summary": 0.95, "exit": 0.85, "failure": 0.6}
BUILD_REPEAT = 0.55
BUILD_OUTSIDE_STEP = 0.3
BUILD_FLOOR = 0.16
