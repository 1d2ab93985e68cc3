"""A model's answer to a reflection, and a reader of its prompt."""

import json

LESSON = {
    "kind": "antipattern",
    "title": "Round invoice totals with Decimal",
    "context": "Billing code",
    "pattern": "Floats lose cents.",
}
ANSWER = json.dumps({"lessons": [LESSON]})
ANSWERING = f"echo '{ANSWER}' >\"$SMITH_RESULT\""


def signals(prompt):
    lines = prompt.split("<signals>\n")[1].split("\n</signals>")[0].split("\n")
    return {each["signal"]: each for each in map(json.loads, lines)}
