"""The `logscout` command."""

import gc
import os
import sys

FAULT = 4  # Python's own status would be 1, which here means an incident.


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
            try:
                from logscout.cli.app import run

                run()
            except (SystemExit, KeyboardInterrupt):
                raise
            except BaseException as error:  # A panic in polars is no Exception.
                _report_fault(error)
                sys.exit(FAULT)
            finally:
                gc.freeze()  # Nor need they be walked once more on the way out.


def _report_fault(error: BaseException) -> None:
    """Names the place but not the message, which may quote a log."""
    import contextlib
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if f"logscout{os.sep}" in frame.filename][-1]
    with contextlib.suppress(OSError, AttributeError):
        if os.environ.get("LOGSCOUT_DEBUG"):
            traceback.print_exception(error)
        sys.stderr.write(
            f"logscout: an internal fault ({type(error).__name__} at"
            f" {os.path.basename(last.filename)}:{last.lineno}); LOGSCOUT_DEBUG=1 shows more\n"
        )


if __name__ == "__main__":
    main()
