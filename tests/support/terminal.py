"""Runs a command in a pseudo-terminal: terminal.py COLUMNS ROWS COMMAND...

What it writes there comes out here. Each line of input is "resize COLUMNS ROWS" or "interrupt".
Descriptor 3 becomes its standard input, as if that were piped.
"""

import fcntl
import os
import pty
import select
import struct
import sys
import termios


def resize(terminal, columns, rows):
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", int(rows), int(columns), 0, 0))


child, terminal = pty.fork()
if child == 0:
    resize(1, *sys.argv[1:3])
    os.dup2(3, 0)
    os.execv(sys.argv[3], sys.argv[3:])

while True:
    if 0 in select.select([0, terminal], [], [])[0]:
        orders = os.read(0, 4096)
        if not orders:
            os.kill(child, 9)
            break
        for order, *size in map(str.split, orders.decode().splitlines()):
            if order == "resize":
                resize(terminal, *size)
            else:
                os.write(terminal, b"\x03")
        continue
    try:
        os.write(1, os.read(terminal, 65536))
    except OSError:  # It has closed the terminal.
        break
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
