"""Parse YAML and merge project metadata by Quarto's rules."""

import os
import re
from pathlib import Path
from typing import Any, ClassVar

import yaml
lazy from dotenv import dotenv_values

from coursekit.errors import CourseError

type Metadata = dict[str, Any]


class QuartoYamlLoader(yaml.CSafeLoader):
    """Resolve only YAML 1.2's core types. PyYAML's defaults read `10:30` as 630 and `no` as False."""

    yaml_implicit_resolvers: ClassVar[Any] = {}  # type: ignore[misc]


for tag, pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9]\d*)",
    "float": r"[-+]?(\d+\.\d*|\.\d+)([eE][-+]?\d+)?",
    "merge": r"<<",
}.items():
    QuartoYamlLoader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(rf"({pattern})\Z"), None)


def parse_mapping(source: str | bytes, description: str) -> Metadata:
    """Parse `source` as a YAML mapping. `description` names it in error messages."""
    try:
        mapping = yaml.load(source, QuartoYamlLoader)
    except (yaml.YAMLError, ValueError) as error:
        raise CourseError(
            f"{description} must be valid YAML. Put text with a colon in quotes.\n{error}"
        ) from None
    if not isinstance(mapping, dict | None):
        raise CourseError(f"{description} must be lines of the form name: value.")
    return {str(name): value for name, value in (mapping or {}).items()}


def read_metadata_file(path: Path, root: Path) -> Metadata:
    """Read `path`, or its `.yaml` variant, with its `metadata-files`. A missing file is empty."""
    for candidate in (path, path.with_name(path.name.replace(".yml", ".yaml"))):
        if candidate.is_file():
            metadata = parse_mapping(candidate.read_bytes(), os.path.relpath(candidate, root))
            return include_metadata_files(metadata, candidate.parent, root)
    return {}


def include_metadata_files(metadata: Metadata, directory: Path, root: Path) -> Metadata:
    """Merge into `metadata` the files that its `metadata-files` names, relative to `directory`."""
    own_options = {name: value for name, value in metadata.items() if name != "metadata-files"}
    paths = [directory / str(name) for name in ensure_list(metadata.get("metadata-files"))]
    layers = [
        parse_mapping(path.read_bytes(), os.path.relpath(path, root)) for path in paths if path.is_file()
    ]
    return merge_metadata(own_options, *layers)


def merge_metadata(*layers: Metadata) -> Metadata:
    """Merge `layers`. Later values win, except that mappings merge and lists concatenate."""
    result: Metadata = {}
    for name, value in (item for layer in layers for item in layer.items()):
        previous = result.get(name)
        if isinstance(previous, dict) and isinstance(value, dict | None):
            value = merge_metadata(previous, value or {})
        elif isinstance(previous, list) and isinstance(value, list | str):
            value = previous + [item for item in ensure_list(value) if item not in previous]
        result[name] = value
    return result


def ensure_list(value: Any) -> list[Any]:
    """Wrap a YAML scalar in a list. `None` becomes the empty list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def get_active_profiles(root: Path) -> list[str]:
    """Return the requested profiles, or else the defaults, plus the first of each group with none active."""
    config = merge_metadata(
        *(read_metadata_file(root / name, root) for name in ("_quarto.yml", "_quarto.yml.local"))
    )
    profile_config = config["profile"] if isinstance(config.get("profile"), dict) else {}
    requested = re.findall(r"[^ ,]+", read_environment(root, []).get("QUARTO_PROFILE", ""))
    profiles = requested or [str(name) for name in ensure_list(profile_config.get("default"))]
    groups = ensure_list(profile_config.get("group"))
    for group in groups if all(isinstance(group, list) for group in groups) else [groups]:
        profiles += [] if set(group) & set(profiles) else group[:1]
    return profiles


def read_environment(root: Path, profiles: list[str]) -> dict[str, str]:
    """Return the environment that Quarto gives a cell: `os.environ` over the `_environment` files."""
    names = ["_environment", *(f"_environment-{name}" for name in reversed(profiles)), "_environment.local"]
    paths = [root / name for name in names if (root / name).is_file()]
    variables = {name: value or "" for path in paths for name, value in dotenv_values(path).items()}
    return variables | dict(os.environ) | ({"QUARTO_PROFILE": ",".join(profiles)} if profiles else {})
