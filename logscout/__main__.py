"""The `logscout` command."""

import os


def main() -> None:
    # numpy would start a thread for each core, for linear algebra that logscout never does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from logscout.cli.app import run

    run()


if __name__ == "__main__":
    main()
