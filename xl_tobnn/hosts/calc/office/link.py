"""The worker process: a line of JSON in, a line of JSON out."""

from __future__ import annotations

import json
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any


class Link:
    """`command` was fixed at install time. The worker ends when its input closes, so with LibreOffice."""

    def __init__(self, command: list[str], log: Path) -> None:
        with log.open("ab") as errors:
            self._process: Any = subprocess.Popen(
                command,
                cwd=log.parent,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, action: str, *arguments: Any) -> Any:
        with suppress(OSError):
            self._process.stdin.write(json.dumps([action, *arguments]).encode() + b"\n")
            self._process.stdin.flush()
            line = self._process.stdout.readline()
            if line.endswith(b"\n"):
                return json.loads(line)
        self._process.kill()
        raise ConnectionError(f"the worker ended with code {self._process.wait()}")
