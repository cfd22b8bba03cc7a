from tsckit.data import Codes, Floats
from tsckit_evaluators.scoreboard import Scoreboard

FIXED_COLUMNS: int

def score_rows(
    board: Scoreboard, y: Codes, predicted: Codes, weights: Floats | None, newest: Codes | None
) -> None: ...
