"""Starts the reader: python -m smithgit.agents.reader_main WORKSPACE [FOLDER ...]"""

import gc
import sys
from pathlib import Path

if __name__ == "__main__":
    gc.disable()  # the SDK is slow to import, and holds no garbage to search for
    from smithgit.agents import reader

    gc.freeze()
    gc.enable()
    reader.serve([Path(folder) for folder in sys.argv[1:]])
