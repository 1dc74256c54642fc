"""`reform init`: a folder that uses the installed workflow, so it never needs an upgrade."""

import shlex
from argparse import Namespace
from pathlib import Path

from reform.atomic import write_text
from reform.template import template_folder

_SNAKEFILE = """\
# The rules and the built-in methods come with the installed package. Add your own to baselines/.
from reform.template import template_folder


include: template_folder() / "Snakefile"


rule default:
    default_target: True
    input:
        rules.all.input,
"""
# Settings that are the user's to edit. Snakemake looks for the default profile in this place only.
_COPIED = ["config.yaml", "profiles/default/config.yaml", "workflow/profiles/slurm/config.yaml"]


def run(arguments: Namespace) -> list[str]:
    """Files that the folder has already are kept."""
    folder: Path = arguments.folder
    if (folder / "Snakefile").exists() or (folder / "workflow/Snakefile").exists():
        raise ValueError(f"{folder} has a Snakefile already. Choose another folder.")
    # An earlier benchmark's folder has its methods and results, and is the one exception.
    if folder.exists() and not (folder / "baselines").is_dir() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not an empty folder. Choose a new one.")
    (folder / "baselines").mkdir(parents=True, exist_ok=True)
    kept = [name for name in _COPIED if (folder / name).exists()]
    for name in set(_COPIED) - set(kept):
        write_text(folder / name, (template_folder() / name).read_text("utf-8"))
    write_text(folder / "Snakefile", _SNAKEFILE)
    return [
        *(f"Kept your {name}." for name in kept),
        f"Made the folder. Next: cd {shlex.quote(str(folder))} && snakemake --cores 8",
    ]
