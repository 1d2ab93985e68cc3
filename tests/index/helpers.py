import json
import sys

from smithgit.index import navigate, view
from smithgit.index.manifest import Manifest

SHOP = {
    "src/shop/__init__.py": "",
    "src/shop/billing/__init__.py": "",
    "src/shop/billing/invoice.py": (
        "from shop.billing import money\n\n\n"
        "def render(invoice):\n    return str(invoice)\n\n\n"
        "def apply_discount(total, voucher):\n    return money.rounded(total - voucher)\n"
    ),
    "src/shop/billing/money.py": "def rounded(amount):\n    return round(amount, 2)\n",
    "src/shop/users/login.py": "def check_password(user, password):\n    return False\n",
    "src/shop/users/profile.py": "def avatar(user):\n    return None\n",
    "tests/test_invoice.py": "from shop.billing.invoice import apply_discount\n",
    "README.md": "# Shop\n\nA voucher gives a discount.\n",
}
# Describes what it is asked to, and notes each request. It fails once a file STOP exists.
AGENT = """
import json, os, re, sys
prompt, log = sys.stdin.read(), sys.argv[1]
if os.path.exists(log + ".stop") and os.path.exists(log):
    sys.exit("out of credit")
asked = re.findall(r'<file path="(.*)" describe="(.*)">', prompt)
with open(log, "a+") as file:
    print(json.dumps(dict(asked)), file=file)
    file.seek(0)
    call = len(file.readlines())
files = [
    {"path": path, "summary": f"Zebra: *{call}*\\n no" if "money" in path else f"Call {call}",
     "functions": [{"name": name, "text": f"Call {call}"} for name in names.split()]}
    for path, names in asked
]
json.dump({"files": files}, open(os.environ["SMITH_RESULT"], "w"))
"""


def script_agent(repo):
    """Configures the agent, and returns the path of its log."""
    log = repo.path.parent / "requests"
    command = json.dumps([sys.executable, "-c", AGENT, str(log)])
    repo.commit({".smith/config.yaml": f"agent: {{command: {command}}}\n"})
    return log


def found(repo, task):
    answer = navigate.navigate(repo.checkout, task)
    return [entry.path for entry in answer.must + answer.should]


def indexed(repo):
    return set(view.consult(repo.checkout, lambda index: index.files))


def page(repo, path):
    return view.consult(repo.checkout, lambda index: Manifest(index).file(path))
