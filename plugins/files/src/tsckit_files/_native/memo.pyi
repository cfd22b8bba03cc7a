from collections.abc import Callable

class Memo:
    def __init__(self, convert: Callable[[str], float], only_missing: bool = False) -> None: ...
