"""What is said on the way in: from the text to the first layer's vectors."""

from transformer_viz.core.language import marked, tr
from transformer_viz.core.wording import decimal
from transformer_viz.views.walkthrough.prose import Telling, Token, say, share
from transformer_viz.views.walkthrough.tour import Tour, label

_ODDITIES = {  # there is room to explain three
    "template": marked("Grey tokens, such as {template}, are the chat template's."),
    "written": marked("Orange tokens, such as {written}, are the output, fed back in."),
    "byte": marked("A character that is not on the list is spelt by its bytes, as in {byte}."),
    "space": marked("{space} is the space before a word, where no token has both."),
    "piece": marked("A rarer word is built from pieces; the dot in {piece} continues a word."),
    "added": marked("Grey tokens, such as {added}, mark out the text for the model."),
}


def overview(tour: Tour) -> Telling:
    info, facts = tour.info, dict[str, object]()
    lit = tr("Press Next to follow {token} all the way, or point at another token to follow that one.")
    if tour.cross:
        whole = tr(
            "Your text passes {encoder} encoder layers; then {decoder} decoder layers write the output."
        )
        lit = tr(
            "To write {written}, this cross head gives {token} {weight} of its attention. Press Next to "
            "follow it, or point at another token."
        )
        weight = tour.cross.site("weights")[tour.row, tour.main.query].item()
        facts = {"written": Token(tour.written(tour.row)[0]), "weight": share(weight)}
    elif info.chat:
        whole = tr("Your message, inside a chat template, passes {decoder} layers, which write the answer.")
    elif tour.task.continues:
        whole = tr("Your text enters on the left and passes {decoder} layers, to predict what comes next.")
    else:
        whole = tr("Your text enters on the left and passes {encoder} layers, which read it both ways.")
    prose = say(
        whole,
        tr("Every bar is a number that it has just computed, and every curve is attention."),
        lit,
        encoder=info.encoder_layers,
        decoder=info.decoder_layers,
        token=Token(tour.main.query_label),
        **facts,
    )
    return Telling(tr("The whole journey"), prose, "architecture")


def tokens(tour: Tour) -> Telling:
    source, at = tour.trace.source, tour.main.query
    examples: dict[str, Token] = {}  # of each oddity; the followed token's comes first
    for row in (at, *range(len(source.ids))):
        if oddity := _oddity(tour, row):
            examples.setdefault(oddity, Token(label(source, row)))
    told = sorted(examples, key=lambda name: (name != _oddity(tour, at), list(_ODDITIES).index(name)))
    prose = say(
        tr("The text is cut into tokens from a fixed list of {vocabulary}, where {token} is number {id}."),
        *(tr(_ODDITIES[name]) for name in told[:3]),
        vocabulary=tour.info.vocab_size,
        token=Token(tour.main.query_label),
        id=str(source.ids[at]),
        **examples,
    )
    return Telling(tr("Text becomes tokens"), prose, "architecture", {"block": f"{tour.first}.embedding"})


def _oddity(tour: Tour, at: int) -> str:
    trace, shown = tour.trace, label(tour.trace.source, at)
    if tour.task.continues and trace.target_rows and at > trace.target_rows[0]:
        return "written"
    if trace.source.special[at]:
        return "template" if tour.info.chat else "added"
    if "<0x" in shown:
        return "byte"
    in_a_word = len(shown) > 1 and trace.source.tokens[at - 1][-1].isalnum()
    return "space" if shown == "␣" else "piece" if shown.startswith("·") and in_a_word else ""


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
