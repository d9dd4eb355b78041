"""Remedies name options of the command line. Say where the app has them."""

import re

from regsel.analysis.plan import CvSettings, SearchSettings, SplitSettings, TermSettings
from regsel.analysis.settings import own_settings
from regsel.data.errors import RegselError
from regsel.data.source import ReadOptions

_FORMS = {
    ReadOptions: "under r on screen 1",
    TermSettings: "on screen 1",
    SplitSettings: "under t on screen 1",
    SearchSettings: "under c on screen 3",
    CvSettings: "under x on screen 3",
}
_PLACES = {
    setting.flag: f"{setting.option.label}, {place}"
    for settings, place in _FORMS.items()
    for setting in own_settings(settings)
}


def flags_in(error: RegselError) -> list[str]:
    return list(dict.fromkeys(re.findall(r"--[a-z-]+", str(error))))


def remedy_here(error: RegselError) -> str:
    places = [f"In the app, {flag} is {_PLACES[flag]}." for flag in flags_in(error) if flag in _PLACES]
    return " ".join([error.remedy, *places])
