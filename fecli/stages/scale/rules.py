"""What a scale learns."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Change
from fecli.parallel import map_blocks
from fecli.stages.columnwise import Columnwise
from fecli.stages.common.curves import Curve, Logarithm, rewrite


class Angle(Curve, frozen=True, tag="angle"):
    def forward(self, values: Floats) -> Floats:
        return np.arctan(values) / (math.pi / 2)

    def backward(self, values: Floats) -> Floats:
        return np.where(np.abs(values) <= 1, np.tan(values * (math.pi / 2)), np.nan)


class Scale(Curve, frozen=True, tag="scale"):
    """(x - center) / spread, after a bend if there is one. Then 0 and 1 move to the `ends`."""

    sets_scale = True

    center: float = 0.0
    spread: float = 1.0
    bend: Logarithm | Angle | None = None
    ends: tuple[float, float] = (0.0, 1.0)
    limits: tuple[float, float] | None = None  # what lies beyond is clipped

    def admit(self, values: Floats) -> tuple[Floats, int]:
        if self.limits:
            low, high = self.limits
            return values.clip(low, high), int(np.count_nonzero((values < low) | (values > high)))
        return self.bend.admit(values) if self.bend else (values, 0)

    def forward(self, values: Floats) -> Floats:
        shares = (self.bend.forward(values) if self.bend else values) - self.center
        shares /= self.spread
        start, end = self.ends
        # Weighing the two ends hits each of them exactly.
        return shares if self.ends == (0, 1) else start * (1 - shares) + end * shares

    def backward(self, values: Floats) -> Floats:
        start, end = self.ends
        bent = (values - start) / (end - start) * self.spread + self.center
        return self.bend.backward(bent) if self.bend else bent


class Scales(Columnwise[Scale], frozen=True, tag="scales"):
    def changes(self, batch: Batch, names: list[str]) -> list[Change]:
        """Scales that differ only in center and spread act on a block as one scale does."""

        def scale_block(block: Sequence[str]) -> list[Change]:
            rules = [self.columns[name] for name in block]
            centers: Any = np.array([rule.center for rule in rules])[:, None]
            spreads: Any = np.array([rule.spread for rule in rules])[:, None]
            scale = Scale(centers, spreads, ends=rules[0].ends)
            return [rewrite(block, scale.forward, batch.block(block))]

        alike: dict[tuple[float, float] | None, list[str]] = defaultdict(list)
        for name in names:
            rule = self.columns[name]
            alike[None if rule.bend or rule.limits else rule.ends].append(name)
        changes = super().changes(batch, alike.pop(None, []))
        for own in alike.values():
            changes += map_blocks(scale_block, own, len(batch))
        return changes
