"""A network of their own for the services, whose defaults bind to every address and probe others."""

import contextlib
import ctypes
import fcntl
import os
import pathlib
import socket
import struct
import threading

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def enclose(ports):
    """Moves this process where there is only loopback. The machine's loopback reaches it on these ports alone."""
    doors = [socket.create_server(('127.0.0.1', port)) for port in ports]
    uid, gid = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWUSER | CLONE_NEWNET):
        raise SystemExit(f'no user namespace can be made ({os.strerror(ctypes.get_errno())}); allow them on this machine')
    for name, text in ('setgroups', 'deny'), ('uid_map', f'0 {uid} 1'), ('gid_map', f'0 {gid} 1'):
        pathlib.Path('/proc/self', name).write_text(text)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack('16sH22x', b'lo', IFF_UP))
    for door in doors:
        in_background(admit, door)


def in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def admit(door):
    while True:
        in_background(relay, door.accept()[0], door.getsockname())


def relay(outer, address):
    with contextlib.suppress(OSError), outer, socket.create_connection(address) as inner:
        replies = in_background(copy, inner, outer)
        copy(outer, inner)
        replies.join()


def copy(source, target):
    with contextlib.suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while chunk := source.recv(65536):
            target.sendall(chunk)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)
