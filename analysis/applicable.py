"""Refuse options that the chosen methods would ignore."""

from collections.abc import Collection

from regsel.analysis.plan import SearchSettings
from regsel.analysis.settings import all_settings
from regsel.data.errors import RegselError


def require_applicable(settings: SearchSettings, methods: Collection[str]) -> None:
    for setting, value in all_settings(settings):
        users = setting.option.methods
        if users and value != setting.default and set(users).isdisjoint(methods):
            raise RegselError(
                f"{setting.flag} does not apply to the method {', '.join(methods)}.",
                f"Leave it out, or add --method with one of {', '.join(users)}.",
            )
    if settings.criterion is not None and set(methods) == {"full"}:
        raise RegselError("--criterion has no models to choose from.", "Add a method: --method best.")
