"""Files appear whole or not at all, and the system's failures become one-line reasons."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xl_tobnn.errors import FileError
from xl_tobnn.text import Text

PathLike = str | os.PathLike[str]

_REASONS = {
    errno.ENOENT: Text("the file or its folder does not exist", "文件或其所在文件夹不存在"),
    errno.EISDIR: Text("it is a folder", "这是一个文件夹"),
    errno.ENOSPC: Text("the disk is full", "磁盘已满"),
    errno.EROFS: Text("it is read-only, or is not an ordinary file", "它是只读的，或者不是普通文件"),
    errno.EACCES: Text(
        "access is denied; if it is open in Excel, close it and try again",
        "访问被拒绝；如果它正在 Excel 中打开，请关闭后重试",
    ),
}


@contextmanager
def file_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = _REASONS.get(error.errno or 0, error.strerror or str(error))
        raise FileError(
            Text("Cannot use {path}: {reason}.", "无法使用 {path}：{reason}。", path=path, reason=reason)
        ) from error


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` when the block ends well. Any earlier file survives a failure."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".tobnn-{os.urandom(6).hex()}.tmp")
    with file_errors(path):
        _refuse_protected(target)
        try:
            with draft.open("x+b") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _refuse_protected(target: Path) -> None:
    """Renaming would replace even a read-only file, or a device such as /dev/null."""
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "")
    if target.exists() and not (target.is_file() and target.stat().st_mode & stat.S_IWUSR):
        raise OSError(errno.EROFS, "")


def refuse_overwriting(output: PathLike, *inputs: PathLike) -> None:
    """Guards a command's inputs from being named as its output."""
    for source in inputs:
        if Path(output).exists() and Path(source).exists() and Path(output).samefile(source):
            raise FileError(
                Text(
                    "{path} is also an input. Choose another name for the output.",
                    "{path} 同时也是输入文件，请为输出另选文件名。",
                    path=output,
                )
            )


def require_xlsx(path: PathLike) -> None:
    if Path(path).suffix.lower() != ".xlsx":
        raise FileError(
            Text(
                "Cannot write {path}: the name must end in .xlsx.",
                "无法写入 {path}：文件名应以 .xlsx 结尾。",
                path=path,
            )
        )
