"""What is said on the way in: from the text to the first layer's vectors."""

from transformer_viz.core.language import tr
from transformer_viz.core.wording import decimal
from transformer_viz.views.walkthrough.prose import Telling, Token, say
from transformer_viz.views.walkthrough.tour import Tour, labels


def overview(tour: Tour) -> Telling:
    info = tour.info
    whole = {
        "encoder-decoder": tr(
            "Your sentence enters on the left and passes {encoder} encoder layers; then {decoder} decoder "
            "layers write its translation."
        ),
        "decoder": tr(
            "Your text enters on the left and passes {decoder} layers, to predict what comes next."
        ),
        "encoder": tr("Your text enters on the left and passes {encoder} layers, which read it both ways."),
    }[info.shape]
    prose = say(
        whole,
        tr("Every small bar is a number that the model has just computed, and every curve is attention."),
        tr("Press Next to follow {token} all the way, or point at another token to follow that one."),
        encoder=info.encoder_layers,
        decoder=info.decoder_layers,
        token=Token(tour.main.query_label),
    )
    return Telling(tr("The whole journey"), prose, "architecture")


def tokens(tour: Tour) -> Telling:
    source = tour.trace.source
    shown = labels(source)
    pieces = [label for label in shown if label.startswith("·") and len(label) > 1]
    added = [label for label, special in zip(shown, source.special, strict=True) if special]
    detail = ""
    if pieces:
        detail = tr("A word that is not on the list is built from pieces, such as {piece}.")
    elif added:
        detail = tr("Grey tokens, such as {added}, are not yours: they mark out the text for the model.")
    prose = say(
        tr("A model cannot read letters, so your text is cut into tokens from a fixed list of {vocabulary}."),
        tr("Each is replaced by its number on that list: {token} is {id}."),
        detail,
        vocabulary=tour.info.vocab_size,
        token=Token(tour.main.query_label),
        id=str(source.ids[tour.main.query]),
        piece=Token("".join(pieces[:1])),
        added=Token("".join(added[-1:])),
    )
    return Telling(tr("Text becomes tokens"), prose, "architecture", {"block": f"{tour.first}.embedding"})


def embeddings(tour: Tour) -> Telling:
    info, scaled = tour.info, tour.info.embedding_scale != 1
    last = tr("So far a token has the same vector wherever it stands.")
    if scaled:
        last = tr(
            "It is multiplied by √{width} = {scale}, so that the position added next does not drown it."
        )
    elif info.segments:
        last = tr("A second learned vector is added, which says what sentence of a pair the token is in.")
    prose = say(
        tr("The number of {token} picks one row of a learned table: {width} numbers, called its embedding."),
        tr("Each bar is one of them, up for positive and down for negative."),
        last,
        token=Token(tour.main.query_label),
        width=info.d_model,
        scale=decimal(info.embedding_scale, 1),
    )
    title = tr("Tokens become vectors")
    if scaled:
        return Telling(title, prose, "positions", {"tab": "norms"})
    return Telling(title, prose, "architecture", {"block": f"{tour.first}.embedding"})


def positions(tour: Tour) -> Telling:
    info = tour.info
    how = {
        "sinusoidal": tr(
            "So each position has its own pattern of sines and cosines, and {token} gets that of position "
            "{position} added to its vector."
        ),
        "learned": tr(
            "So this model has learned a vector for each position, and {token} gets that of position "
            "{position} added to its own."
        ),
        "rotary": tr(
            "This model adds nothing here: inside attention it will turn pairs of numbers like clock hands, "
            "each at its own speed. At position {position}, {token} has turned them this far."
        ),
        "relative": tr(
            "This model adds nothing here: inside attention each head adds a learned bonus for how far apart "
            "two tokens are. These are one head's, as seen from {token}."
        ),
        "none": tr(
            "This model is given no positions, so {token} would get this vector anywhere in the text."
        ),
    }[info.positions]
    prose = say(
        tr("Attention looks at all tokens at once, and by itself cannot tell their order."),
        how,
        tr("The sum is then normalised.") if info.input_norm else "",
        token=Token(tour.main.query_label),
        position=tour.main.query,
    )
    return Telling(tr("Where each token stands"), prose, "positions")
