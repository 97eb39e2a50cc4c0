"""What is said about attention: one head taken apart, then the decoder's two kinds."""

from transformer_viz.core.language import tr
from transformer_viz.core.wording import decimal
from transformer_viz.views.shared.blocks import own_root
from transformer_viz.views.walkthrough.prose import Prose, Telling, Token, say, share
from transformer_viz.views.walkthrough.tour import Look, Tour, label


def qkv(tour: Tour) -> Telling:
    rotary = tour.info.positions == "rotary"
    prose = say(
        tr("All layers are alike; we open layer {layer}, and in it head {head}."),
        tr(
            "Three learned matrices turn the vector of {query}, like every token's, into a query (what it "
            "looks for), a key (what it can be found by) and a value (what it hands over)."
        ),
        tr("The query and the key are then turned by their position.") if rotary else "",
        **_facts(tour.main),
    )
    return _inside(tr("Query, key and value"), prose, tour.main)


def scores(tour: Tour) -> Telling:
    prose = say(
        tr("The query of {query} meets every key: multiply their numbers pair by pair, and add up."),
        tr("The better the two match, the higher the score; with {key} it is {product}."),
        tr("Every token does this at the same time, which fills the square on the right."),
        product=decimal(tour.main.at_key("raw_scores"), 1),
        **_facts(tour.main),
    )
    return _inside(tr("Every query meets every key"), prose, tour.main)


def scale(tour: Tour) -> Telling:
    info, look = tour.info, tour.main
    title, link = tr("Scale the scores down"), "scaling"
    if info.score_divisor != 1:
        sentences = [
            tr(
                "A sum of {size} products tends to be large, and large scores make the softmax "
                "all-or-nothing."
            ),
            tr("So all are divided by {divisor}, and the score for {key} goes from {product} to {score}."),
            tr("Undivided, the top key would get {undivided} of the attention instead of {weight}."),
        ]
    elif info.positions == "relative":
        title, link = tr("No scaling, but a bonus for distance"), "positions"
        sentences = [
            tr("The paper divides the scores by √{size} here; this model does not."),
            tr("It adds the bonus for distance, and the score for {key} goes from {product} to {score}."),
        ]
    else:
        title = tr("No scaling")
        sentences = [
            tr("The paper divides the scores by √{size} here; this model does not."),
            tr("So the score for {key} stays as large as {score}, and the softmax will give it {weight}."),
        ]
    if tour.trace.score_factor != 1:
        sentences[2:] = [tr("That includes your edit, which multiplies every score by {factor}.")]
    seen = tour.trace.visible(look.kind)[look.query] & look.site("scores")[look.query].isfinite()
    products = look.site("raw_scores")[look.query][seen]
    root = f"√{own_root(info.score_divisor, info.d_k) or info.d_k} = {decimal(info.score_divisor, 1)}"
    prose = say(
        *sentences,
        size=info.d_k,
        divisor=info.d_k if info.score_divisor == info.d_k else root,
        product=decimal(look.at_key("raw_scores"), 1),
        score=decimal(look.at_key("scores"), 1),
        undivided=share(products.double().softmax(-1).max().item(), 1),
        factor=f"{tour.trace.score_factor:.3g}",
        **_facts(look),
    )
    return Telling(title, prose, link)


def mask(tour: Tour) -> Telling:
    assert tour.masked
    if tour.cross:
        title = tr("The decoder cannot look ahead")
        opening = tr("The decoder takes the same steps on the output, one token after another.")
        ending = tr(
            "So {query} sees only itself and what came before, and this head gives {key} the most: {weight}."
        )
    else:
        title = tr("No looking ahead")
        opening = tr("Each token learns to predict the next, so it must not see the answer.")
        ending = tr("So {query} sees only itself and what came before, and half the square goes grey.")
    middle = tr(
        "A mask sets the score of every later token to −∞, which the softmax turns into a weight of 0."
    )
    return _inside(title, say(opening, middle, ending, **_facts(tour.masked)), tour.masked)


def softmax(tour: Tour) -> Telling:
    prose = say(
        tr("The softmax turns each query's scores into weights that are positive and add up to 100%."),
        tr("It favours the highest: {query} gives {weight} of its attention to {key}."),
        tr("Point at another token to see where that one looks."),
        **_facts(tour.main),
    )
    return _inside(tr("Scores become attention"), prose, tour.main)


def values(tour: Tour) -> Telling:
    prose = say(
        tr("Now each token hands over its value, and {query} takes of each as much as its weight says."),
        tr("The blend is this head's output, and the value of {key} goes in with a weight of {weight}."),
        tr("Only through attention does one token learn anything about another."),
        **_facts(tour.main),
    )
    return _inside(tr("Blend the values"), prose, tour.main)


def heads(tour: Tour) -> Telling:
    look = tour.main
    rows = tour.site("self.weights")[:, look.query].clone()  # [head, key]
    rows[rows.argmax(-1) == look.key] = 0
    other, other_key = divmod(int(rows.argmax()), rows.size(1))
    if rows.any():
        contrast = tr("From {query}, head {head} looks most at {key}, but head {other} at {other_key}.")
    else:
        contrast = tr("From {query}, no head looks anywhere more than at {key}.")
    prose = say(
        tr("That was one head of {heads}; each has its own matrices, so each can look for something else.")
        if tour.info.key_heads == tour.info.heads
        else tr(
            "That was one head of {heads}; each asks its own queries, of {shared} shared sets of keys and "
            "values."
        ),
        contrast,
        tr("Their outputs are laid side by side, and one more matrix mixes them into {width} numbers."),
        heads=tour.info.heads,
        shared=tour.info.key_heads,
        other=other,
        other_key=Token(label(tour.trace.source, other_key)),
        width=tour.info.d_model,
        **_facts(look),
    )
    return Telling(tr("Many heads at once"), prose, "attention", _place(look))


def cross(tour: Tour) -> Telling:
    assert tour.cross
    prose = say(
        tr("Here the two halves meet: queries come from the decoder, keys and values from the encoder."),
        tr(
            "Having read {query}, the decoder is about to write {written}, and this head puts {weight} of "
            "its attention on {key}."
        ),
        tr("There is no mask: the whole source is in view from the start."),
        written=Token(tour.written(tour.row)[0]),
        **_facts(tour.cross),
    )
    return Telling(tr("The decoder consults the source"), prose, "attention", _place(tour.cross))


def _facts(look: Look) -> dict[str, object]:
    return {
        "layer": look.layer,
        "head": look.head,
        "query": Token(look.query_label),
        "key": Token(look.key_label),
        "weight": share(look.at_key("weights")),
    }


def _place(look: Look) -> dict[str, object]:
    return {"kind": look.kind, "layer": look.layer, "head": look.head}


def _inside(title: str, prose: Prose, look: Look) -> Telling:
    return Telling(title, prose, "attention", _place(look) | {"tab": "inside", "query": look.query})
