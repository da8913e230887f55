"""The `logscout` command."""

import gc
import os
import sys


def main() -> None:
    # Claude Code runs these two all the time, so they start before the command line's imports.
    match sys.argv[1:]:
        case ["hook", *event]:
            from logscout.claude_code.hooks import answer_hook

            answer_hook(" ".join(event))
        case ["statusline"]:
            from logscout.claude_code.status_line import print_status_line

            print_status_line()
        case _:
            # numpy would start a thread for each core, for linear algebra that logscout never does.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
            # Importing polars makes enough objects for hundreds of collections that free nothing.
            gc.set_threshold(200_000)
            from logscout.cli.app import run

            try:
                run()
            finally:
                gc.freeze()  # Nor need they be walked once more on the way out.


if __name__ == "__main__":
    main()
