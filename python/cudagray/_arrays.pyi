VERSION: str
LONGEST_SIDE: int
MOST_THREADS: int

class ArrayConversion:
    def __init__(
        self,
        image: object,
        format: str,
        as_planes: bool,
        width: int,
        height: int,
        method: int,
        scale_method: int,
        input_range: int,
        significant_bits: int,
        /,
    ) -> None: ...
    @property
    def reads_in_place(self) -> bool: ...
    @property
    def has_packed_colors(self) -> bool: ...
    def shape(self, deep: bool, /) -> tuple[int, ...]: ...
    def run(self, gray: object, stream: int, n_threads: int, /) -> bool: ...
