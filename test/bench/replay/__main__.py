"""Start it with test/run bench replay."""
import os
import sys

from . import trace
from .model import BadInput
from .options import read_options

# Tells test/bench/run, which calls this once before it builds, that the input is good and is to be played.
NEEDS_THE_SANDBOX = 75


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # for a team's name that the locale cannot spell
    options = read_options()
    try:
        for path in options.file, options.teams:
            if path and path.exists() and not path.is_file():
                raise BadInput(f"{path}: it is read before the build and after it, so it must be a plain file")
        loaded = trace.load(options)
        if options.save and not options.dry_run:
            options.save.mkdir(parents=True, exist_ok=True)
    except (BadInput, OSError) as error:
        sys.exit(f"bench: {error}")
    if options.dry_run:
        print(loaded.describe())
    elif "RESERVE_SANDBOX" not in os.environ:
        sys.exit(NEEDS_THE_SANDBOX)
    else:
        from . import comparison  # which can be imported only there
        comparison.run(loaded, options)


main()
