"""The device that runs the face encoder. The other networks are so small that they stay on the CPU."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from nearspan.networks.compiled import CPU, Compiled, engine
from nearspan.networks.network_file import BadNetworks, NetworkFile
from nearspan.networks.sessions import Session

CUDA, CUDA_PROVIDER = "CUDA", "CUDAExecutionProvider"


@dataclass(frozen=True)
class Device:
    name: str  # CUDA, or one of OpenVINO's, such as GPU or GPU.1

    @classmethod
    def chosen(cls, name: str | None = None) -> Self:
        """The one that is named, or else NEARSPAN_DEVICE, or else the CPU."""
        return cls((name or os.environ.get("NEARSPAN_DEVICE", "")).strip().upper() or CPU)

    def require(self) -> None:
        """Refuse one that is not there. Asking starts the drivers, so a process that is to fork must not."""
        if self.name == CPU:
            return
        import onnxruntime

        present = [*engine().available_devices, *[CUDA] * (CUDA_PROVIDER in onnxruntime.get_available_providers())]
        if self.name not in {*present, *(name.partition(".")[0] for name in present)}:
            raise BadNetworks(
                f"NEARSPAN_DEVICE is '{self.name.lower()}', and this machine has only {', '.join(present).lower()}. "
                "An Intel GPU (gpu) needs Intel's OpenCL driver, and an NVIDIA GPU (cuda) needs the package "
                "onnxruntime-gpu in place of onnxruntime."
            )

    def running(self, file: NetworkFile, prepare: Callable[[NetworkFile], bytes]) -> Compiled | Session:
        """A network of one shape on this device. `prepare` gives its graph, for onnxruntime."""
        return Session(file, prepare, CUDA_PROVIDER) if self.name == CUDA else Compiled(file, self.name)
