"""An experiment's runs, in one JSON file. A run that is there already is not made again."""

import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import write_atomically

SHIPPED_RESULTS = Path(__file__).parent / "results"
Row = dict[str, Any]  # one run: its settings, and what was measured


class Ledger:
    def __init__(
        self,
        path: Path,
        setup: Mapping[str, object],
        device: torch.device,
        report: Callable[[Row], object] = lambda row: None,
    ) -> None:
        """`setup` is what all runs share. `report` hears of each new run."""
        self.path, self.device, self.report = path, device, report
        self.setup = json.loads(json.dumps(setup))
        self.rows: list[Row] = []
        if path.exists():
            try:
                stored = json.loads(path.read_bytes())
                same, self.rows = stored["setup"] == self.setup, stored["runs"]
            except (ValueError, KeyError, TypeError):
                same = False
            if not same:
                raise InputError(f"{path} holds something else, which would be lost. Choose another --out.")

    def run(self, measure: Callable[..., Row], **settings: object) -> Row:
        """`settings` and the result of `measure(**settings)`."""
        for row in self.rows:
            if settings.items() <= row.items():
                return row
        start = time.process_time()
        row = settings | measure(**settings)
        row["cpu_seconds"] = round(time.process_time() - start, 1)
        self.rows.append(row)
        runs = ",\n".join(map(json.dumps, self.rows))  # a line for each
        write_atomically(
            self.path, f'{{"setup": {json.dumps(self.setup)},\n"runs": [\n{runs}\n]}}\n'.encode()
        )
        self.report(row)
        return row
