"""Where the benchmark's own files are. `python -m reform.template` prints that folder."""

from pathlib import Path


def template_folder() -> Path:
    """The folder of the installed Snakefile, rules, default config and built-in methods."""
    # A wheel carries them inside the package. A checkout has them beside it.
    package = Path(__file__).resolve().parent
    return package / "workflow_files" if (package / "workflow_files").is_dir() else package.parent


if __name__ == "__main__":
    print(template_folder())
