"""Each way to get phx_fdw, tried outside the checkout in a copy of Debian's PostgreSQL."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.cluster import ROOT
from support.postgres import new_database
from support.second_server import second_server

VERSION = json.loads((ROOT / "META.json").read_text())["version"]
EXTENSION_VERSION = VERSION.rpartition(".")[0]

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
ENVIRONMENT["LC_ALL"] = "C"


def run(*command, cwd=None, stderr=subprocess.PIPE):
    done = subprocess.run(
        command, cwd=cwd, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE, stderr=stderr
    )
    assert done.returncode == 0, f"{command}:\n{done.stdout[-3000:]}\n{(done.stderr or '')[-3000:]}"
    return done.stdout.strip()


def pg_config(option):
    return run(os.environ["PG_CONFIG"], option)


MAJOR = re.search(r"\d+", pg_config("--version"))[0]


def within(tree, option):
    return tree / pg_config(option).lstrip("/")


@pytest.fixture
def tree():
    """PostgreSQL without phx_fdw, under another root. Its server's user cannot reach tmp_path."""
    with tempfile.TemporaryDirectory(prefix="phx_tree") as directory:
        left_out = shutil.ignore_patterns("phx_fdw*", "bitcode", "man")
        for option in "--bindir", "--pkglibdir", "--sharedir":
            copy = within(Path(directory), option)
            shutil.copytree(pg_config(option), copy, symlinks=True, ignore=left_out)
        yield Path(directory)


def import_and_join(tree, cluster, shop):
    run("chmod", "-R", "a+rX", tree)
    with (
        second_server(within(tree, "--bindir")) as host,
        new_database(cluster, host=host) as pg,
    ):
        pg.import_schema(shop)
        pg.run("""CREATE TABLE customers (customer_id text, name text);
                  INSERT INTO customers VALUES ('c01', 'Ann'), ('c42', 'Bob'), ('x', 'Cy')""")
        assert pg.rows("""
            SELECT name, count(*), sum(amount) FROM customers JOIN orders USING (customer_id)
            GROUP BY name ORDER BY name""") == [("Ann", 20, 147.5), ("Bob", 20, 4247.5)]

        version = "SELECT extversion FROM pg_extension WHERE extname = 'phx_fdw'"
        assert pg.value(version) == EXTENSION_VERSION
        mapped = pg.value("SELECT pg_read_file('/proc/self/maps')")
        library = within(tree, "--pkglibdir") / "phx_fdw.so"
        assert set(re.findall(r"\S+/phx_fdw\.so", mapped)) == {str(library)}


def make_install(sources, tree):
    """Returns the system's headers and libraries that the build has read."""
    make = "make", "--silent", "--output-sync", f"--jobs={os.cpu_count()}"
    # To save time, only the Debian package is optimized.
    log = run(*make, "COPT=-O0 -g0 -H -Wl,--trace", cwd=sources, stderr=subprocess.STDOUT)
    run("make", "install", f"DESTDIR={tree}", cwd=sources)
    return set(re.findall(r"^(?:\.+ )?(/(?:usr|lib)\S+)$", log, re.MULTILINE))


def owners(files):
    """The packages of these files. dpkg knows a library under one of /lib and /usr/lib."""
    paths = {Path(file).parent.resolve() / Path(file).name for file in files}
    known = {}
    for listing in Path("/var/lib/dpkg/info").glob("*.list"):
        for file in listing.read_text(errors="replace").splitlines():
            known[file.removeprefix("/usr")] = listing.stem.partition(":")[0]
    return {known[str(path).removeprefix("/usr")] for path in paths}


def names(relations):
    return set(re.findall(r"(?:^|,)\s*([\w.+-]+)", relations))


def readme_packages():
    command = re.search(r"apt-get install ((?:.*\\\n)*.*)", (ROOT / "README.md").read_text())[1]
    return set(command.replace("\\", "").split())


def with_dependencies(packages):
    options = "--recurse", "--installed", "--important"
    listing = run("apt-cache", "depends", *options, *packages)
    return set(re.findall(r"^[\w.+-]+", listing, re.MULTILINE))


def test_the_versions_agree():
    assert run("dpkg-parsechangelog", "--show-field=Version", cwd=ROOT) == VERSION
    assert re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == VERSION
    assert f"default_version = '{EXTENSION_VERSION}'" in (ROOT / "phx_fdw.control").read_text()


def test_the_lists_of_build_packages_agree():
    control = (ROOT / "debian/control").read_text()
    needed = names(re.search(r"Build-Depends:((?:\n .*)+)", control)[1])
    assert needed - {"debhelper-compat"} == readme_packages() - {"make", "gcc"}


def test_debian_package(tmp_path, tree, cluster, shop):
    package = run(ROOT / "dev/release", "deb", tmp_path)
    name = f"postgresql-{MAJOR}-phx-fdw"
    simulated = run("apt-get", "install", "--simulate", "--reinstall", "--no-remove", package)
    assert re.search(rf"^Inst {name} .*\({re.escape(VERSION)} ", simulated, re.MULTILINE)
    run("dpkg", "-x", package, tree)

    library = within(tree, "--pkglibdir") / "phx_fdw.so"
    found = dict(re.findall(r"(\S+) => (/\S+)", run("ldd", library)))
    linked = re.findall(r"NEEDED.*\[(lib.*)\]", run("readelf", "--dynamic", library))
    needed = owners(found[soname] for soname in linked) | {f"postgresql-{MAJOR}"}
    assert names(run("dpkg-deb", "--field", package, "Depends")) == needed

    manual = tree / "usr/share/doc" / name
    for file in "LICENSE", "CHANGELOG.md", "README.md", "docs/reference.md":
        assert (manual / file).read_text() == (ROOT / file).read_text()
    import_and_join(tree, cluster, shop)


def test_source_archive(tmp_path, tree, cluster, shop):
    run("unzip", "-q", run(ROOT / "dev/release", "dist", tmp_path), cwd=tmp_path)
    sources = tmp_path / f"phx_fdw-{VERSION}"
    meta = json.loads((sources / "META.json").read_text())
    assert {"name", "abstract", "maintainer", "license", "meta-spec"} < set(meta)
    extension = meta["provides"]["phx_fdw"]
    assert extension["version"] == VERSION
    for file in extension["file"], extension["docfile"], "LICENSE":
        assert (sources / file).is_file()

    make_install(sources, tree)
    import_and_join(tree, cluster, shop)


def test_git_clone(tmp_path, tree, cluster, shop):
    run("git", "clone", "--quiet", ROOT.as_uri(), tmp_path)
    read = make_install(tmp_path, tree)
    assert run("git", "status", "--porcelain", cwd=tmp_path) == ""
    import_and_join(tree, cluster, shop)

    assert {"ssl.h", "libkrb5.so"} < {Path(file).name for file in read}
    tools = {f"/usr/bin/{tool}" for tool in ("make", "gcc", "pkg-config", "protoc-c", "thrift")}
    listed = {re.sub(r"dev-\d+$", f"dev-{MAJOR}", package) for package in readme_packages()}
    assert owners(read | tools) - with_dependencies(listed) == set()
