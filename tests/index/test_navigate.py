import random

from smithgit.index import navigate
from smithgit.index.relevance import search
from tests.index.helpers import SHOP, found

INVOICE, MONEY = "src/shop/billing/invoice.py", "src/shop/billing/money.py"
LOGIN, PROFILE = "src/shop/users/login.py", "src/shop/users/profile.py"


def reason(repo, task, path):
    answer = navigate.navigate(repo.checkout, task)
    return next(entry.reason for group in answer for entry in group if entry.path == path)


def test_three_groups_with_lines_and_reasons(shop):
    answer = shop.ask("navigate", "applyDiscount ignores vouchers")
    (must,) = answer["must"]
    assert (must["path"], "applyDiscount" in must["reason"]) == (INVOICE, True)
    assert must["ranges"] == [{"start": 8, "end": 9, "symbol": "apply_discount"}]
    assert answer["should"][0]["path"] == MONEY
    assert f"imported by {INVOICE}" in answer["should"][0]["reason"]
    assert "tests/test_invoice.py" in [entry["path"] for entry in answer["reference"]]
    text = shop.smith("navigate", "voucher", "discount").check().out
    assert text.startswith(f"Must Read\n- {INVOICE}:8-9 (apply_discount): ")


def test_a_caller_is_found_without_a_shared_word(shop):
    shop.commit({f"src/shop/users/u{n}.py": "two = 2\n" for n in range(12)})
    shop.commit({"src/shop/web/views.py": "from shop.users import login\n"})
    assert f"imports {LOGIN}" in reason(shop, "check_password", "src/shop/web/views.py")


def test_earlier_messages_lead_to_a_file_across_a_rename(shop):
    shop.commit({PROFILE: SHOP[PROFILE] + "# one\n"}, "Sharpen blurry thumbnails")
    shop.git("mv", PROFILE, "src/shop/person.py")
    shop.commit({MONEY: SHOP[MONEY] + "# two\n"}, "Tidy")
    assert found(shop, "thumbnails are blurry")[0] == "src/shop/person.py"
    assert "Sharpen blurry thumbnails" in reason(shop, "thumbnails", "src/shop/person.py")


def test_the_tasks_of_a_squashed_workflow_count(shop):
    tasks = {".specify/specs/a/tasks.md": "- [x] T001 Sharpen thumbnails\n"}
    shop.commit(tasks | {PROFILE: SHOP[PROFILE] + "# one\n"}, "Squashed")
    assert found(shop, "thumbnails")[0] == PROFILE


def test_files_that_change_together(shop):
    for number in range(4):
        shop.commit({path: f"{SHOP[path]}# {number}\n" for path in (LOGIN, MONEY)})
    assert found(shop, "password")[:2] == [LOGIN, MONEY]
    assert f"has changed with {LOGIN}" in reason(shop, "password", MONEY)


def test_a_task_about_other_files_gets_them_first(shop):
    shop.commit({".github/workflows/ci.yml": "on: push\njobs: {matrix: 1}\n", "文.md": "登录失败"})
    assert found(shop, "mention the discount in README.md")[0] == "README.md"
    assert found(shop, "widen the matrix")[0] == ".github/workflows/ci.yml"
    assert found(shop, "修复登录") == ["文.md"]


def test_an_identifier_leads_to_its_definition_outside_the_code(shop):
    shop.commit({"shop/test/cases.py": "def assert_avatar_shown(): ...\n"})
    task = "assertAvatarShown fails for a user whose password is wrong"
    assert found(shop, task)[0] == "shop/test/cases.py"
    assert reason(shop, task, "shop/test/cases.py") == "defines assertAvatarShown"


def test_a_stylesheet_named_for_the_task_is_to_be_read(shop):
    shop.commit({"static/dark_mode.css": "a { color: red }\n"})
    assert "static/dark_mode.css" in found(shop, "check_password: user login in dark mode")


def test_a_large_project_is_searched_by_its_rarest_words(repo, monkeypatch):
    texts = {f"src/m{n}.py": f"value = item = {n}\n" for n in range(30)}
    texts |= {f"tests/t{n}.py": f"value = item = zebra = {n}\n" for n in range(5)}
    repo.write(texts | {"src/z.py": "value = zebra\n"})
    monkeypatch.setattr(search, "CANDIDATES", 2)
    assert found(repo, "value item zebra")[0] == "src/z.py"
    assert reason(repo, "value zebra", "src/z.py").startswith("mentions zebra, value")
    monkeypatch.setattr(search, "MAX_POSTINGS", 10)
    assert "value" not in reason(repo, "value zebra", "src/z.py")
    assert reason(repo, "value item unheard", "src/m0.py").startswith("mentions item")


def test_an_entry_is_one_line(shop):
    shop.write({"a\n- b.py": "zebra = 1\n"})
    assert (
        navigate.navigate(shop.checkout, "zebra").text().split("\n")[1].startswith("- a\\n- b.py:")
    )


def test_any_characters_are_a_query(shop):
    rng = random.Random(8)
    pieces = [
        *"\"'*^:(){}-+%_\\\0\n.",
        " AND ",
        "NEAR",
        "\udcff",
        "é",
        "\u0301",
        "語",
        "🙂",
        "İ",
        "²",
    ]
    for _ in range(30):
        noise = "".join(rng.choices(pieces, k=rng.randint(0, 30)))
        assert found(shop, f"password {noise}")[0] == LOGIN
    assert found(shop, "password " + " ".join(f"w{n}" for n in range(99_999)))[0] == LOGIN
    empty = {"must": [], "should": [], "reference": []}
    assert shop.smith("navigate", "--json", "--", "--").check().json == empty
