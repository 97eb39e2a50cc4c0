"""What is said on the way out: the rest of a layer, the stack, and the prediction."""

import torch.nn.functional as F

from transformer_viz.core.language import tr
from transformer_viz.core.wording import decimal
from transformer_viz.views.walkthrough.equations import activation_name
from transformer_viz.views.walkthrough.prose import Telling, Token, say, share
from transformer_viz.views.walkthrough.tour import Tour, labels


def add_norm(tour: Tour) -> Telling:
    info, look = tour.info, tour.main
    x, attended = tour.states(tour.first)[look.layer][look.query], tour.site("self.output")[look.query]
    if info.norm == "post":
        title = tr("Add & Norm")
        norm = tr(
            "{norm} then shifts and rescales each token's numbers on their own, to keep their size steady."
        )
    else:
        title = tr("Add it back")
        norm = tr("The paper normalises this sum; this model applied {norm} before attention instead.")
    prose = say(
        tr("What attention found does not replace a token's vector: it is added to it, so the old is kept."),
        tr("For {token}, a vector of length {kept} gets an update of length {update}."),
        norm,
        token=Token(look.query_label),
        kept=decimal(x.norm().item(), 1),
        update=decimal(attended.norm().item(), 1),
        norm=info.normaliser,
    )
    return Telling(title, prose, "architecture", {"block": f"{tour.first}.{look.layer}.self_norm"})


def feed_forward(tour: Tour) -> Telling:
    info, look = tour.info, tour.main
    hidden = tour.site("feed_forward.hidden")[look.query]
    if info.gated:
        middle = tr(
            "A second projection goes through {activation} and gates each of them, turning it up or down."
        )
    elif activation_name(info) == "ReLU":
        middle = tr("ReLU sets the negative ones to zero, which for {token} leaves {active} switched on.")
    else:
        middle = tr(
            "{activation} squeezes the negative ones towards zero; for {token}, {active} are positive."
        )
    prose = say(
        tr("Next each token is worked on alone: a small network widens its {width} numbers to {hidden}."),
        middle,
        tr("The result is narrowed again, added on and normalised, and that completes one layer.")
        if info.norm == "post"
        else tr("The result is narrowed again and added on, and that completes one layer."),
        width=info.d_model,
        hidden=len(hidden),
        activation=activation_name(info),
        token=Token(look.query_label),
        active=int((hidden > 0).sum()),
    )
    return Telling(
        tr("Feed-forward"), prose, "architecture", {"block": f"{tour.first}.{look.layer}.feed_forward"}
    )


def stack(tour: Tour) -> Telling:
    info, states, at = tour.info, tour.states(tour.first), tour.main.query
    ending = ""
    if info.shape == "encoder-decoder":
        ending = tr("The last vectors are all that the decoder will know of your sentence.")
    elif not info.classes:
        ending = tr(
            "These vectors are the output: this model was saved without the part that predicts words."
        )
    prose = say(
        tr("The layers, {layers} in all, run one after another, each with weights of its own."),
        tr(
            "{token} takes in more context each time, and ends with a cosine similarity of {similarity} to "
            "how it began."
        ),
        ending,
        layers=len(states) - 1,
        token=Token(tour.main.query_label),
        similarity=decimal(F.cosine_similarity(states[0][at], states[-1][at], dim=0).item()),
    )
    return Telling(tr("Layer upon layer"), prose, "heads")


def logits(tour: Tour) -> Telling:
    assert tour.trace.logits is not None
    row, chosen = tour.trace.logits[tour.row], tour.chosen(tour.row)
    best = int(row.argmax())
    ending = ""
    if chosen is None:
        ending = tr("Nothing is hidden in this text: type [MASK] in place of a word to make the model guess.")
    elif chosen != best:
        ending = tr(
            "The output has {chosen} here all the same: it need not take the likeliest token each time."
        )
    prose = say(
        tr(
            "After the last layer, the vector of {token} gives each of the {classes} tokens a score, called "
            "a logit."
        ),
        tr("A softmax turns the logits into probabilities, and {best} leads with {probability}."),
        ending,
        token=Token(labels(tour.trace.read)[tour.row]),
        classes=tour.info.classes,
        best=Token(tour.label_of(best)),
        probability=share(row.softmax(-1)[best].item()),
        chosen=Token("" if chosen is None else tour.label_of(chosen)),
    )
    return Telling(tr("Score every possible token"), prose, "translate", {"tab": "candidates"})


def next_token(tour: Tour) -> Telling:
    label, probability = tour.written[tour.row if tour.cross else 0]
    unsure, lowest = min(tour.written, key=lambda written: written[1])
    if tour.info.shape == "encoder":
        title = tr("Fill in the blank")
        sentences = [
            tr("{token} takes the place of the mask, with a probability of {probability}."),
            tr(
                "Nothing is fed back: an encoder fills all its blanks in one pass, from the words on both "
                "sides."
            ),
        ]
    else:
        title = tr("Write it down, and go round again")
        sentences = [
            tr("{token} is written down and fed back in as the decoder's next input."),
            tr("Round and round, a token at a time, until the model writes the token that ends the text."),
            tr("Under each is its probability; the least sure is {unsure}, at {lowest}."),
        ]
    prose = say(
        *sentences,
        token=Token(label),
        probability=share(probability),
        unsure=Token(unsure),
        lowest=share(lowest),
    )
    return Telling(title, prose, "translate")
