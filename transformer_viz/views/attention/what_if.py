"""Changes to one head's steps, each of which shows what a part of Equation 1 is for."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from transformer_viz.core.language import marked, tr
from transformer_viz.views.attention.head_steps import HeadSteps
from transformer_viz.views.attention.head_steps_chart import Step


@dataclass(frozen=True)
class WhatIf:
    label: str
    step: Step  # the one that it changes
    apply: Callable[[HeadSteps], HeadSteps]
    said: str  # with any of the fields that `outcome` fills

    def outcome(self, before: HeadSteps, after: HeadSteps) -> str:
        total = float(after.weights.sum())
        return tr(
            self.said,
            total=total,
            top_before=float(before.weights.max()),
            top_after=float(after.weights.max()) / total,
            weights_moved=float((after.weights - before.weights).abs().sum()) / 2,
            output_moved=float((after.output - before.output).norm()),
        )


_RANDOM_VALUES = WhatIf(
    marked("What if V were random?"),
    "values",
    HeadSteps.with_other_values,
    marked(
        "With random values the output moves by {output_moved:.2f} and the weights by {weights_moved:g}: "
        "they compare the query with the keys, never with V."
    ),
)
_UNDIVIDED = WhatIf(
    marked("What if we did not divide?"),
    "products",
    lambda steps: replace(steps, divisor=1.0),
    marked(
        "Without the division the strongest key takes {top_after:.0%} of the attention, "
        "against {top_before:.0%}."
    ),
)
_DIVIDED = WhatIf(
    marked("What if we divided by √d_k?"),
    "scale",
    lambda steps: replace(steps, divisor=math.sqrt(len(steps.q))),
    marked(
        "Divided as in the paper, the strongest key takes {top_after:.0%} of the attention, against "
        "{top_before:.0%}. This model was trained without the division."
    ),
)
_DIVIDED_LATE = WhatIf(
    marked("What if we divided last?"),
    "softmax",
    lambda steps: replace(steps, divide_late=True),
    marked(
        "Divided after the softmax, the weights sum to {total:.2f}, and one key takes {top_after:.0%} of "
        "that, against {top_before:.0%}. Only dividing first softens the softmax."
    ),
)
_UNROTATED = WhatIf(
    marked("What if nothing turned?"),
    "products",
    HeadSteps.unrotated,
    marked("Unturned, {weights_moved:.0%} of this query's attention moves: that much rests on the rotation."),
)
_UNBIASED = WhatIf(
    marked("What if there were no bias?"),
    "softmax",
    lambda steps: replace(steps, bias=None),
    marked("Without the position bias, {weights_moved:.0%} of this query's attention moves to other keys."),
)


def what_ifs(steps: HeadSteps) -> dict[str, WhatIf]:
    """Those that apply to this head, by their names in the URL."""
    changes = {"values": _RANDOM_VALUES}
    changes |= {"scaled": _DIVIDED} if steps.divisor == 1 else {"unscaled": _UNDIVIDED, "late": _DIVIDED_LATE}
    if steps.angles is not None:
        changes["unrotated"] = _UNROTATED
    if steps.bias is not None:
        changes["unbiased"] = _UNBIASED
    return changes
