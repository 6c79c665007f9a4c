"""Saving over a file keeps who may use it, and never loses what it held."""

import contextlib
import os
import stat
import struct
import tempfile
from pathlib import Path

import pytest

import octcompat as oc

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")
linux_only = pytest.mark.skipif(not hasattr(os, "setxattr"), reason="needs Linux's access lists")
root_only = pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="needs a second user")
ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
OWNER, COLLEAGUE, GROUP = 61001, 61002, 61003


def identity(name):
    found = os.stat(name)
    return found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)


def let_colleague_read(name, key):
    """Linux's form of an access list: owner, one more user, group, mask and others."""
    entries = [(1, 6, -1), (2, 4, COLLEAGUE), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    packed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(name, key, packed)
    except OSError:
        pytest.skip("this file system has no access lists")
    return packed


def fail_to_sync(monkeypatch, failure, calls):
    count = 0

    def sync(descriptor):
        nonlocal count
        count += 1
        if count in calls:
            raise failure

    monkeypatch.setattr(os, "fsync", sync)


@posix_only
def test_mode_and_symbolic_links_are_kept():
    Path("file").touch(0o640)
    before = identity("file")
    os.symlink("file", "link")
    oc.save("link", {"x": 1})
    assert (os.path.islink("link"), oc.load("file").x, identity("file")) == (True, 1, before)


def test_a_hard_link_sees_the_new_content():
    Path("file").write_text("a longer text than the new one " * 99)
    os.link("file", "twin")
    oc.save("file", {"x": 1})
    assert (oc.load("twin").x, sorted(os.listdir())) == (1, ["file", "twin"])


@root_only
def test_owner_and_group_are_kept():
    Path("file").touch(0o600)
    os.chown("file", OWNER, GROUP)
    oc.save("file", {"x": 1})
    assert (identity("file"), oc.load("file").x) == ((OWNER, GROUP, 0o600), 1)


@root_only
def test_a_colleague_who_may_not_change_owners_keeps_them_too():
    oc.save("first", {"x": 0})  # imports what the colleague might not be allowed to read
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.chmod(".", 0o777)
        Path("file").touch()
        os.chown("file", OWNER, GROUP)
        os.chmod("file", 0o660)
        group = os.getegid()
        try:
            os.setegid(GROUP)
            os.seteuid(COLLEAGUE)
            oc.save("file", {"x": 1})
        finally:
            os.seteuid(0)
            os.setegid(group)
        assert (identity("file"), os.listdir()) == ((OWNER, GROUP, 0o660), ["file"])
        assert oc.load("file").x == 1


@linux_only
def test_an_access_list_is_kept():
    Path("file").touch()
    packed = let_colleague_read("file", ACCESS)
    oc.save("file", {"x": 1})
    assert os.getxattr("file", ACCESS) == packed


@linux_only
def test_a_private_file_does_not_gain_the_folders_access_list():
    Path("file").touch(0o640)
    let_colleague_read(".", DEFAULT)
    oc.save("file", {"x": 1})
    assert ACCESS not in os.listxattr("file")


@pytest.mark.parametrize(("links", "call"), [([], 1), (["twin"], 1), (["twin"], 2)])
@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(28, "No space left"), oc.OctaveError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_old_file(monkeypatch, failure, raised, links, call):
    Path("file").write_text("old")
    for link in links:
        os.link("file", link)
    fail_to_sync(monkeypatch, failure, [call])
    with pytest.raises(raised):
        oc.save("file", {"x": 1})
    assert (sorted(os.listdir()), Path("file").read_text()) == (["file", *links], "old")


def test_old_content_that_cannot_be_put_back_stays_beside_the_file(monkeypatch):
    Path("file").write_text("old")
    os.link("file", "twin")
    fail_to_sync(monkeypatch, OSError(5, "Input/output error"), [2, 3])
    for cause in ("Input/output error", "was cut short"):
        with pytest.raises(oc.OctaveError, match=f"{cause}; '.*file.octcompat-old' has the old"):
            oc.save("file", {"x": 1})
        assert Path("file.octcompat-old").read_text() == "old"
