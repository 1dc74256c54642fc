"""Check config.yaml against its schema, and name the nearest valid word for a misspelt one."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from reform.errors import unknown
from reform.template import template_folder

# These hold the names of columns, categories and methods, such as 007.
_VERBATIM = ("rename", "recode", "title")
# Each key of these has a default of its own.
_SECTIONS = ("figure3", "labels", "reproduction", "tuning", "applications")
# The settings that take a list of names, or one of these words.
_GROUPS = {"datasets": ["all"], "methods": ["default", "all"], "compute": ["all"]}
_WORDS = {"true": True, "false": False, "null": None}


def read_config(path: Path) -> dict[str, Any]:
    config = yaml.safe_load(path.read_text("utf-8")) or {}
    if not isinstance(config, dict):
        raise ValueError(f"{path} must hold settings, each as `name: value`.")
    return config


def checked(given: dict[str, Any]) -> dict[str, Any]:
    """The settings with their types restored, or a ValueError that says what is wrong.

    The installed config.yaml fills the gaps, so an older one of the user's goes on working.
    """
    schema = read_config(template_folder() / "workflow/schemas/config.schema.yaml")
    defaults = read_config(template_folder() / "config.yaml")
    config = defaults | given
    settings = dict(config)
    for name in ("settings", "extra_datasets", *_SECTIONS):
        settings[name] = typed(config.get(name) or {})
        if name in _SECTIONS and isinstance(settings[name], dict):
            settings[name] = defaults[name] | settings[name]
    settings["focus"] = typed(config.get("focus"))
    settings["trials"] = typed(config.get("trials"))
    settings["suites"] = config.get("suites") or {}
    for name, groups in _GROUPS.items():
        if isinstance(settings.get(name), str) and settings[name] not in groups:
            settings[name] = settings[name].split(",")
    if isinstance(settings.get("run"), int):
        settings["run"] = str(settings["run"])
    for error in jsonschema.Draft202012Validator(schema).iter_errors(settings):
        place = ".".join(map(str, error.absolute_path))
        if error.validator == "additionalProperties":
            valid = error.schema["properties"]
            name = next(name for name in error.instance if name not in valid)
            raise unknown(f"setting in {place}:" if place else "setting", name, valid)
        if error.validator == "enum":
            raise unknown(f"value of {place}:", error.instance, map(str, error.validator_value))
        raise ValueError(f"Setting {place or 'config.yaml'}: {error.message}.")
    return settings


def typed(value: Any) -> Any:
    """Snakemake hands over the nested values of --config as text, and YAML reads 1e-3 as text."""
    if isinstance(value, dict):
        return {str(n): item if n in _VERBATIM else typed(item) for n, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        if any(map(str.isdigit, value)) and "_" not in value:
            return int(value) if value.lstrip("-").isdigit() else float(value)
    return _WORDS.get(value.lower(), value)
