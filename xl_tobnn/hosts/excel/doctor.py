"""Finds what keeps the Excel add-in from working, and says how to put it right."""

import json
import sys
from pathlib import Path

from xl_tobnn.errors import FileError
from xl_tobnn.hosts.excel import client, install, windows
from xl_tobnn.hosts.excel.build import addin_bytes
from xl_tobnn.hosts.excel.setup import ADDIN_FILE, Setup
from xl_tobnn.text import Text

assert sys.platform == "win32"

_REINSTALL = Text("Close Excel and run: tobnn install", "请关闭 Excel 后运行：tobnn install")
_TRIAL_ARGUMENTS = ([[1.0], [2.0], [3.0], [4.0]], [[2.0], [1.0], [4.0], [3.0]], "")
_BLOCKS = {
    "DisableAllAddins": Text(
        "Excel is set to disable all add-ins. Change that under Trust Center > Add-ins.",
        "Excel 被设置为禁用所有加载项。请在“信任中心 > 加载项”中更改。",
    ),
    "RequireAddinSig": Text(
        "Excel is set to load only signed add-ins. Change that under Trust Center > Add-ins.",
        "Excel 被设置为只加载已签名的加载项。请在“信任中心 > 加载项”中更改。",
    ),
    "VBAOff": Text(
        "VBA is switched off for Office. Ask your administrator, or use tobnn run.",
        "Office 的 VBA 已被禁用。请联系管理员，或改用 tobnn run。",
    ),
}


def problems() -> list[Text]:
    """For an add-in that is installed. If all looks well, it starts the server as Excel would."""
    found = [block for setting, block in _BLOCKS.items() if windows.security_setting(setting)]
    if windows.is_disabled_after_crash(ADDIN_FILE):
        found.append(
            Text(
                "Excel has disabled the add-in. Enable it under Options > Add-ins > Manage: Disabled Items.",
                "Excel 已禁用此加载项。请在“选项 > 加载项 > 管理：禁用项目”中启用。",
            )
        )
    if not windows.is_listed(ADDIN_FILE):
        unlisted = Text("Excel is not set to load the add-in.", "Excel 未被设置为加载此加载项。")
        found.append(unlisted + _REINSTALL)
    try:
        setup = Setup(**json.loads(install.record_path().read_bytes()))
        content = install.addin_path().read_bytes()
    except (OSError, ValueError, TypeError):
        lost = Text("{path} is missing or incomplete.", "{path} 已丢失或不完整。", path=install.addin_path())
        return [*found, lost + _REINSTALL]
    try:
        return found + (_faults(setup, content) or _trial(setup))
    except FileError as error:
        return [*found, error.text]


def _faults(setup: Setup, content: bytes) -> list[Text]:
    if not Path(setup.python).exists():
        fault = Text(
            "The add-in starts {python}, but that environment has been moved or removed.",
            "加载项启动的是 {python}，但该环境已被移动或删除。",
            python=setup.python,
        )
    elif not Path(setup.python).samefile(sys.executable):
        fault = Text(
            "The add-in starts {python}, but this tobnn is in another environment, {here}.",
            "加载项启动的是 {python}，而当前的 tobnn 位于另一个环境：{here}。",
            python=setup.python,
            here=sys.executable,
        )
    elif (now := install.current_setup(setup.lang)).version != setup.version:
        fault = _mismatch("xl_tobnn", setup.version, now.version)
    elif now.xlwings_version != setup.xlwings_version:
        fault = _mismatch("xlwings", setup.xlwings_version, now.xlwings_version)
    elif install.missing_dlls(setup) or content != addin_bytes(setup):
        fault = Text("The add-in is out of date or has been changed.", "加载项已过期或已被改动。")
    else:
        return []
    return [fault + _REINSTALL]


def _mismatch(package: str, built: str, present: str) -> Text:
    return Text(
        "Version mismatch: the add-in was built for {package} {built}, but {present} is installed.",
        "版本不一致：加载项是为 {package} {built} 生成的，而现在安装的是 {present}。",
        package=package,
        built=built,
        present=present,
    )


def _trial(setup: Setup) -> list[Text]:
    try:
        with client.connected(setup) as server:
            client.ask(server, "load", ["doctor", None])
            reply = client.ask(server, "formula", ["doctor", "TOB_SPEARMAN", _TRIAL_ARGUMENTS, 1])
        if reply[0] == "cells":
            return []
        failure = Text("Python starts, but a trial formula fails.", "Python 能够启动，但试算公式失败。")
    except FileError as error:
        failure = error.text
    except OSError as error:
        failure = Text("xlwings' DLL does not load: {why}", "无法加载 xlwings 的 DLL：{why}", why=error)
    return [
        failure
        + Text(
            'Install xl-tobnn again with pip. To see the cause, run: "{python}" -I -c "{code}"',
            '请用 pip 重新安装 xl-tobnn。要查看原因，请运行："{python}" -I -c "{code}"',
            python=setup.python,
            code="import scipy.special, xl_tobnn.hosts.excel.server",
        )
    ]
