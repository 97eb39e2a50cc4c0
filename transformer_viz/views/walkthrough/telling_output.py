"""What is said on the way out: the rest of a layer, the stack, and the prediction."""

import torch.nn.functional as F

from transformer_viz.core.language import tr
from transformer_viz.core.wording import decimal
from transformer_viz.views.walkthrough.equations import activation_name
from transformer_viz.views.walkthrough.prose import Telling, Token, say, share
from transformer_viz.views.walkthrough.tour import Tour, label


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
        tr("The result is normalised once more before it is added.") if info.output_norm else "",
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
        tr("It reads the layer's input, side by side with attention, and not attention's result.")
        if info.parallel
        else "",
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
    if tour.cross:
        ending = tr("The last vectors are all that the decoder will know of your sentence.")
    elif info.labels:
        ending = tr(
            "Only the first token's vector goes on, so attention must have gathered the text into it."
        )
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
    info = tour.info
    row, chosen = tour.trace.logits[tour.row], tour.chosen(tour.row)
    best = int(row.argmax())
    ending = ""
    if not tour.trace.target_rows:
        ending = tr("Nothing is hidden in this text: type {mask} in place of a word to make the model guess.")
    elif chosen is None:
        ending = tr("This guess is not used: the text already has a token there.")
    elif chosen != best:
        ending = tr("The output has {chosen} all the same: it need not be the likeliest.")
    title = tr("Score every label") if info.labels else tr("Score every possible token")
    if info.labels:
        scoring = tr("The last vector of {token} gives each of the {classes} labels a score.")
    elif info.classes == info.vocab_size - 1:
        scoring = tr(
            "The last vector of {token} scores {classes} tokens: all {vocabulary} but the filler {pad}."
        )
    else:
        scoring = tr("The last vector of {token} gives each of the {classes} tokens a score.")
    prose = say(
        scoring,
        tr("A softmax turns these scores, the logits, into probabilities; {best} leads with {probability}."),
        ending,
        token=Token(label(tour.trace.read, tour.row)),
        classes=info.classes,
        mask=Token(tour.task.mask),
        vocabulary=info.vocab_size,
        pad=Token("<pad>"),
        best=Token(tour.label_of(best)),
        probability=share(row.softmax(-1)[best].item()),
        chosen=Token("" if chosen is None else tour.label_of(chosen)),
    )
    return Telling(title, prose, "translate", {"tab": "candidates"})


def next_token(tour: Tour) -> Telling:
    trace = tour.trace
    token, probability = tour.written(tour.row)
    unsure, lowest = tour.written(trace.target_rows[int(trace.log_probs.argmin())])
    if not tour.task.writes:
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
            tr("{token} is written down, with a probability of {probability}, and is the last.")
            if tour.row == trace.target_rows[-1]
            else tr("{token} is written down, with a probability of {probability}, and fed back in."),
            tr("Round and round, a token at a time, until the model writes the token that ends the text.")
            if trace.target.ids[-1] in tour.model.vocabulary.end_ids
            else tr("Round and round, a token at a time; this output stops before the model would."),
            tr("The least sure is {unsure}, at {lowest}."),
        ]
    prose = say(
        *sentences,
        token=Token(token),
        probability=share(probability),
        unsure=Token(unsure),
        lowest=share(lowest),
    )
    return Telling(title, prose, "translate")
