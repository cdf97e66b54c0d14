"""The wheel's build step: compiles the Stan programs and packs them with their libraries."""

import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class StanBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)
        from installer.compile_stan import compile_programs

        resources = Path(self.root) / "resources"
        compile_programs(resources / "stan", resources / "bin")
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"
        if version != "editable":
            build_data["force_include"][str(resources / "bin")] = "resources/bin"
