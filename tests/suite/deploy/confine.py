"""Runs a program as the container would: not as root, with no new privileges, under a seccomp profile.

Usage: confine.py PROFILE PROGRAM [ARGUMENT...]
"""

import json
import os
import sys

import seccomp

NOBODY = 65534

with open(sys.argv[1]) as file:
    profile = json.load(file)
assert profile["defaultAction"] == "SCMP_ACT_ERRNO"
rules = seccomp.SyscallFilter(seccomp.ERRNO(profile["defaultErrnoRet"]))
for rule in profile["syscalls"]:
    assert rule["action"] == "SCMP_ACT_ALLOW"
    conditions = [
        seccomp.Arg(arg["index"], getattr(seccomp, arg["op"].removeprefix("SCMP_CMP_")), arg["value"])
        for arg in rule.get("args", [])
    ]
    for name in rule["names"]:
        # Docker skips the calls that its libseccomp doesn't know, too.
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
            rules.add_rule(seccomp.ALLOW, name, *conditions)

# Opened first, since its folder may be closed to the other user.
program = os.open(sys.argv[2], os.O_RDONLY)
if os.getuid() == 0:
    os.chown(os.environ["HOME"], NOBODY, NOBODY)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
rules.load()
os.execve(program, sys.argv[2:], os.environ)
