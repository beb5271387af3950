"""The manual is complete, its links lead somewhere, and its tutorial prints what it shows."""

import re
import subprocess

from support.cluster import ROOT

DOCS = ROOT / "docs"
REFERENCE = (DOCS / "reference.md").read_text()


def section(heading):
    return REFERENCE.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def entries(text):
    """The names in the first column of its tables."""
    cells = re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`([\w.]+)[`(]", cell)}


def test_every_option_has_its_entry():
    source = (ROOT / "src/connection/option_spec.c").read_text()
    options = set(re.findall(r'\{"(\w+)", ON_', source))
    assert {"zookeeper", "source"} < options == entries(section("Options"))
    for row in re.findall(r"^\| `.*", section("Options"), re.MULTILINE):
        page = DOCS / re.search(r"\((\S+\.md)", row)[1]
        assert [name for name in entries(row) if name not in page.read_text()] == [], page


def test_every_function_and_setting_has_its_entry(plain_pg):
    functions = "SELECT proname FROM pg_proc WHERE proname ~ '^phx_' AND proname !~ '^phx_fdw_'"
    assert set(plain_pg.column(functions)) == entries(section("Functions"))
    settings = "SELECT name FROM pg_settings WHERE name ~ '^phx_fdw'"
    assert set(plain_pg.column(settings)) == entries(section("Settings"))


def test_every_object_has_a_comment(plain_pg):
    comments = dict(
        plain_pg.rows("""
            SELECT pg_describe_object(classid, objid, 0),
                   obj_description(objid, classid::regclass::text::name)
            FROM pg_depend
            WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'phx_fdw')
              AND deptype = 'e' AND classid <> 'pg_type'::regclass""")
    )
    assert "foreign-data wrapper phx_fdw" in comments
    assert [name for name, comment in comments.items() if not comment] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links():
    linked = set()
    for page in [*ROOT.glob("*.md"), *DOCS.glob("*.md")]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), (page, name)
            assert not anchor or anchor in anchors(target), (page, name, anchor)
            if page.name == "README.md":
                linked.add(target)
    assert set(DOCS.glob("*.md")) - linked == set()


def test_the_tutorial(pg, scratch):
    page = (DOCS / "tutorial.md").read_text()
    steps = re.findall(r"```sql\n(.*?)```\n(?:```\n(.*?)```)?", page, re.DOTALL)
    assert len(steps) == page.count("```sql")
    for sql, shown in steps:
        script = sql.replace("TUTORIAL", scratch).replace("tutorial_", scratch)
        psql = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", pg.database]
        printed = subprocess.check_output(psql, input=script, text=True)
        assert tokens(printed.replace(scratch, "TUTORIAL")).endswith(tokens(shown)), printed


def tokens(table):
    """Its words, whatever the widths of its columns."""
    return " ".join(re.sub("-{2,}", "-", table).split())
