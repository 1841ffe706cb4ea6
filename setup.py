from pathlib import Path

from setuptools import find_namespace_packages, find_packages, setup

HERE = Path(__file__).parent


def requirements(name: str) -> list[str]:
    return (HERE / "requirements" / f"{name}.txt").read_text().split()


extras = sorted(p.stem for p in (HERE / "requirements").glob("*.txt") if p.stem != "runtime")
config_folders = find_namespace_packages("configs", exclude=["*__pycache__"])

setup(
    name="curvtool",
    version="0.3.0.dev0",
    description="Segment vessels, nerves and cracks from one rough centre-line trace",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.11",
    packages=[
        *find_packages(include=["curvtool*"]),
        "curvtool.configs",
        *(f"curvtool.configs.{name}" for name in config_folders),
    ],
    package_dir={"curvtool": "curvtool", "curvtool.configs": "configs"},
    package_data={"": ["py.typed", "assets/*", "assets/general/*"]},
    install_requires=requirements("runtime"),
    extras_require={name: requirements(name) for name in extras},
    entry_points={"console_scripts": ["curvtool = curvtool.cli.main:main"]},
)
