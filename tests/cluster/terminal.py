"""A weft command on a pseudo-terminal."""

import fcntl
import os
import select
import struct
import termios

from harness import wait_until


class Terminal:
    """Use it in a `with`. `seen` is all that the command has written, with LF for CR LF."""

    def __init__(self, weft, *args, columns=100, **variables):
        self.near, far = os.openpty()
        self.resize(columns)
        env = {name: value for name, value in weft.env.items() if name != "NO_COLOR"}
        self.process = weft.start(
            *args,
            stdin=far,
            stdout=far,
            stderr=far,
            env={**env, "TERM": "xterm", **variables},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(far)
        self.written, self.closed = b"", False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.near)

    def resize(self, columns):
        fcntl.ioctl(self.near, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))

    @property
    def seen(self):
        while not self.closed and select.select([self.near], [], [], 0)[0]:
            try:
                self.written += os.read(self.near, 1 << 16)
            except OSError:
                self.closed = True
        return self.written.replace(b"\r\n", b"\n").decode()  # which refuses invalid UTF-8

    def type(self, keys):
        os.write(self.near, keys)

    def finish(self):
        """Returns the exit status."""
        wait_until(lambda: self.seen is not None and self.process.poll() is not None, "its end")
        return self.process.returncode
