from typing import Any

HAS_CUDA_MEMORY: bool

class Source:
    class Failure(Exception): ...

    def __init__(
        self,
        plugin: bytes,
        name: bytes,
        is_pipeline: bool,
        width: int,
        height: int,
        deep: bool,
        on_device: bool,
        properties: dict[str, str],
        timeout: int,
        latest: bool,
        /,
    ) -> None: ...
    def take(self) -> tuple[Any, int, int, float | None] | None: ...
    def has_ended(self) -> bool: ...
    def warnings(self) -> list[str]: ...
    def stop(self) -> bool: ...
