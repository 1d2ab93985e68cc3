"""Calls `agents.ask` and prints the reply, from inside the wrapper: ask.py CLIENT JOB_AS_JSON"""

import dataclasses
import json
import sys

from smithgit import agents

reply = agents.ask(sys.argv[1], agents.Job(**json.loads(sys.argv[2])))
print(json.dumps(dataclasses.asdict(reply)))
