"""Start it with test/run bench replay."""
import os
import sys

from . import trace
from .model import BadInput
from .options import read_options

# Tells test/bench/run, which calls this once before it builds, that the input is good and is to be played.
NEEDS_THE_SANDBOX = 75


def main() -> None:
    options = read_options()
    try:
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
