"""The back end that makes territories: bubblewrap, or QEMU with an image."""

from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel, ConfigDict

from umpire.sandbox import host
from umpire.sandbox.bubblewrap import Bubblewrap
from umpire.sandbox.kinds import TerritoryKind
from umpire.sandbox.territory import Layout, Territory
from umpire.sandbox.vm import image as images
from umpire.sandbox.vm.qemu import Qemu
from umpire.system.errors import UmpireError


class Backend(BaseModel):
    """Bubblewrap, or virtual machines that boot one image. It may be stored, and sent to another machine."""

    model_config = ConfigDict(frozen=True)

    image: str | None = None  # its SHA-256

    @classmethod
    def named(cls, kind: TerritoryKind | None) -> Self:
        """The back end of that kind. QEMU gets the image that was built last; raises UmpireError if there is none."""
        if kind is not TerritoryKind.QEMU:
            return cls()
        if image := images.current():
            return cls(image=image.digest)
        host.require_machines(images.BUILDERS)
        raise UmpireError(f"Virtual machines need an image. Build it, which takes a few minutes: {images.BUILD}")

    @property
    def kind(self) -> TerritoryKind:
        return TerritoryKind.QEMU if self.image else TerritoryKind.BUBBLEWRAP

    def territory(self, layout: Layout | None = None) -> Territory:
        return Qemu(images.Image(self.image), layout) if self.image else Bubblewrap(layout)

    def require(self) -> None:
        """Raises UmpireError, with the step to take, unless this machine can make its territories."""
        if self.image:
            host.require_machines()
            images.Image(self.image).check()
        else:
            host.require()

    def missing(self, needs: Mapping[str, str]) -> list[str]:
        """The packages of those programs that a territory would not find."""
        return images.Image(self.image).lacks(needs.values()) if self.image else host.missing(needs)

    def install_step(self, packages: list[str]) -> str:
        if not self.image:
            return host.install_step(packages)
        return f"Add to the image: {images.BUILD} {' '.join(f'--include {name}' for name in packages)}"


BUBBLEWRAP = Backend()
