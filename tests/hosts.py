"""Hosts on one switch: network namespaces that reach each other, and nothing else."""

import subprocess

import pytest

PRIVATE = "mount -t tmpfs tmpfs /dev/shm && mount -t tmpfs tmpfs $0 && echo && exec cat"


def address(number):
    return f"192.0.2.{number + 1}"


def hosts_on_a_switch(stack, count, disk, own_processes=False):
    """For each, the command prefix that runs a program there. Each has its own folder `disk`."""
    pids, hosts = zip(*(_host(stack, disk, own_processes) for _ in range(count)), strict=True)
    _shell(hosts[0], "ip link add eth0 type bridge")
    for number, pid in enumerate(pids[1:]):
        cable = f"ip link add port{number} type veth peer name eth0 netns {pid}"
        cable += f"; ip link set port{number} master eth0 up"
        _shell(["nsenter", f"--target={pids[0]}", "--net"], cable)
    for number, host in enumerate(hosts):
        own = f"ip addr add {address(number)}/24 dev eth0; ip link set eth0 up"
        _shell(host, f"ip link set lo up; {own}")
    return hosts


def _host(stack, disk, own_processes):
    """It ends with its input. With `own_processes` it sees no others, and they end with it."""
    apart = ["--pid", "--fork", "--mount-proc"] if own_processes else []
    command = ["unshare", "--net", "--mount", *apart, "sh", "-c", PRIVATE, disk]
    host = stack.enter_context(
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    )
    if not host.stdout.readline():
        pytest.skip("making network namespaces needs root")
    among = [f"--pid=/proc/{host.pid}/ns/pid_for_children"] if own_processes else []
    return host.pid, ["nsenter", f"--target={host.pid}", "--net", "--mount", *among, "env"]


def _shell(host, script):
    subprocess.run([*host, "sh", "-ec", script], check=True)
