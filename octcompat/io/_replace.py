"""Giving a file new content without losing the old, and without changing who may use it."""

import contextlib
import errno
import os
import stat
import threading
from collections.abc import Iterable
from typing import IO, TypeAlias

Buffer: TypeAlias = bytes | bytearray | memoryview

_OVERWRITING = threading.Lock()


def replace_file(name: str, buffers: Iterable[Buffer]) -> None:
    """Write a draft beside the file, then put it in the file's place.

    The draft is renamed where it can be made the file's twin, and otherwise copied into the file.
    """
    old = os.stat(name) if os.path.exists(name) else None
    if old and not stat.S_ISREG(old.st_mode):  # a pipe or a device must stay what it is
        with open(name, "wb") as pipe:
            pipe.writelines(buffers)
        return
    target = os.path.realpath(name) if old or os.path.islink(name) else name
    if old:
        os.close(os.open(target, os.O_WRONLY))  # a rename would ignore write protection
    draft = os.path.join(os.path.dirname(target), f".octcompat-{os.urandom(8).hex()}.tmp")
    try:
        with _created(draft, 0o600 if old else 0o666) as file:
            file.writelines(buffers)
            if old:
                file.flush()
                if not _made_twin(file.fileno(), target, old):
                    _overwrite(target, file)
                    return
                os.fsync(file.fileno())  # the old data may go only once the new is on disk
        os.replace(draft, target)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def _created(name: str, mode: int) -> IO[bytes]:
    return open(name, "x+b", opener=lambda path, flags: os.open(path, flags, mode))


def _made_twin(draft: int, target: str, old: os.stat_result) -> bool:
    """Give the draft the file's owner, group, mode and access list, and say whether that worked.

    A hard link cannot be passed on, and only on Linux can Python see an access list.
    """
    if old.st_nlink > 1 or not hasattr(os, "listxattr"):
        return False
    try:
        os.fchown(draft, old.st_uid, old.st_gid)
        wanted, present = _attributes(target), _attributes(draft)
        for key in present.keys() - wanted.keys():  # such as the folder's default access list
            os.removexattr(draft, key)
        for key, value in wanted.items() - present.items():
            os.setxattr(draft, key, value)
        os.fchmod(draft, stat.S_IMODE(old.st_mode))
    except OSError:
        return False
    return True


def _attributes(file: str | int) -> dict[str, bytes]:
    try:
        return {key: os.getxattr(file, key) for key in os.listxattr(file)}
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}


def _overwrite(target: str, draft: IO[bytes]) -> None:
    """Write into the file itself. Until that is done, a spare copy holds the old content."""
    folder, base = os.path.split(target)
    name = os.path.join(folder, f"{base[:60]}.octcompat-old")
    with _OVERWRITING, open(target, "r+b", buffering=0) as file:
        try:
            spare = _created(name, 0o600)
        except FileExistsError:
            cause = f"another save is under way or was cut short; '{name}' has the old content"
            raise OSError(errno.EEXIST, f"{cause}, and must be moved or deleted first") from None
        is_whole = True
        try:
            with spare:
                _copy(file.fileno(), spare.fileno())
                try:
                    is_whole = False
                    _copy(draft.fileno(), file.fileno())
                except BaseException:
                    _copy(spare.fileno(), file.fileno())
                    is_whole = True
                    raise
                is_whole = True
        except OSError as error:
            if is_whole:
                raise
            raise OSError(error.errno, f"{error.strerror}; '{name}' has the old content") from error
        finally:
            if is_whole:
                os.unlink(name)


def _copy(source: int, destination: int) -> None:
    """Make one open file hold what another does, on disk."""
    with open(source, "rb", closefd=False) as reader, open(destination, "wb", closefd=False) as out:
        reader.seek(0)
        out.seek(0)
        out.writelines(iter(lambda: reader.read(2**20), b""))
        out.truncate()
    os.fsync(destination)
