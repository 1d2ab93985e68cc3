"""The quick way to start a hook: `python -I -S launch.py SITE_DIRS EVENT [ARGS]`.

Without the site module Python starts sooner, and no sitecustomize can print into the reply.
"""

import sys

if __name__ == "__main__":
    sys.path += [__file__.rsplit("/", 3)[0], *sys.argv.pop(1).split(":")]

    from smithgit.hooks.main import main

    main()
