"""The worth of each kind of line in a build log. Repeats of a kind are worth less."""

BUILD_LINES = {"test": 0.95, "diagnostic": 0.95, "summary": 0.95, "exit": 0.85, "failure": 0.6}
BUILD_REPEAT = 0.55
BUILD_OUTSIDE_STEP = 0.3
BUILD_FLOOR = 0.16
