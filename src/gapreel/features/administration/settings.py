"""Settings, for an owner who is not at a command line."""

from __future__ import annotations

import os
from typing import Any

from gapreel.features.core import Core, handles
from gapreel.recording.caller import Caller
from gapreel.storage import in_turn
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.settings import SETTINGS, Setting, find_setting


@handles(o.SETTING_LIST)
async def listing(core: Core, caller: Caller, _: a.Nothing) -> r.SettingValues:
    return r.SettingValues(items=[_value(core, setting) for setting in SETTINGS.values()])


@handles(o.SETTING_SET)
async def store(core: Core, caller: Caller, asked: a.SettingSet) -> r.SettingValue:
    setting = find_setting(asked.name)
    await in_turn(setting.write, core.home, asked.value)
    core.follow_settings()
    return _value(core, setting)


def _value(core: Core, setting: Setting[Any]) -> r.SettingValue:
    return r.SettingValue(
        name=setting.name,
        value=setting.read(core.home),
        about=setting.about,
        overridden_by=setting.variable if os.environ.get(setting.variable) else None,
    )
