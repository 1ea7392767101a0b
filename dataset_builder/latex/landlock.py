"""Confine a process with Linux's Landlock and seccomp, which need neither privileges nor user namespaces."""

import ctypes
import errno
import os
import platform
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(6))
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = (1 << bit for bit in (7, 8, 13, 14))
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE = _READ_FILE | _READ_DIR | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCOPE_SIGNALS = 2
_SET_SECCOMP, _SET_NO_NEW_PRIVILEGES = 22, 38

_MACHINES = {"x86_64": (0xC000003E, (41, 425, 109, 112, 76)), "aarch64": (0xC00000B7, (198, 425, 154, 157, 45))}
"""seccomp's name for each, and its numbers for socket, io_uring_setup, setpgid, setsid and truncate."""

_libc = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """Of the kernel's Landlock. 0 if it cannot be used."""
    if sys.platform != "linux" or platform.machine() not in _MACHINES or sys.maxsize < 2**32:
        return 0
    return max(0, int(_libc.syscall(*map(ctypes.c_long, (_CREATE_RULESET, 0, 0, 1)))))


def confine(readable: Iterable[Path], writable: Iterable[Path]) -> None:
    """From now on this process and its children open no other file and no socket, and stay in their process group.

    Nothing that is writable can be executed, and no link, pipe or device can be made there.
    """
    abi = version()
    # Version 2 added the right to refer, and 3 that to truncate.
    handled = (1 << 12 + min(abi, 3)) - 1
    attributes = struct.pack("=QQQ", handled, 0, _SCOPE_SIGNALS if abi >= 6 else 0)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for paths, rights in ((readable, _READ), (writable, _WRITE)):
        for path in paths:
            file = os.open(path, os.O_PATH)
            allowed = rights & handled & (~0 if path.is_dir() else _ON_FILES)
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, file), 0)
            os.close(file)
    _call("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    _refuse_calls(*_MACHINES[platform.machine()])


def _refuse_calls(machine: int, numbers: tuple[int, ...]) -> None:
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    allow, refuse = (answer, 0, 0, 0x7FFF0000), (answer, 0, 0, 0x50000 | errno.EPERM)
    # Another instruction set, or x32's range, has other numbers for the same calls.
    steps = [(load, 0, 0, 4), (if_equal, 1, 0, machine), refuse, (load, 0, 0, 0), (if_at_least, 0, 1, 1 << 30), refuse]
    for number in numbers:
        steps += [(if_equal, 0, 1, number), refuse]
    steps.append(allow)
    program = ctypes.create_string_buffer(b"".join(struct.pack("=HBBI", *step) for step in steps))
    _call("prctl", _SET_SECCOMP, 2, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0)


def _call(function: str, *arguments: int | bytes) -> int:
    result = int(_libc[function](*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
