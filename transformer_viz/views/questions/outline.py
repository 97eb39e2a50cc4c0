"""The paper from its abstract to its appendix, and where the app takes up each part."""

from collections.abc import Mapping
from typing import NamedTuple

from transformer_viz.core.language import marked


class Ask(NamedTuple):
    question: str  # its name in `ANSWERS`
    exhibit: str = ""


class Visit(NamedTuple):
    label: str
    page: str
    parameters: Mapping[str, str | None] = {}
    exhibit: str = ""  # the paper's figure or table that it stands for


class Section(NamedTuple):
    number: str
    title: str
    says: str = ""  # a section that only heads others says nothing
    stops: tuple[Ask | Visit, ...] = ()
    left_out: str = ""


FIRST_QUESTIONS = ("norm", "scale", "rnn", "embedding")


def _exercise(label: str, part: str) -> Visit:
    return Visit(label, "build", {"exercise": part})


def _example(label: str, name: str, exhibit: str) -> Visit:
    return Visit(label, "attention", {"tab": "links", "example": name, "text": None}, exhibit)


OUTLINE = (
    Section(
        "",
        marked("Abstract"),
        marked("Attention alone, with no recurrence or convolution, translates better and trains faster."),
        (
            Visit(marked("Try a small Transformer"), "translate"),
            Visit(marked("Follow a sentence through it"), "walkthrough"),
        ),
    ),
    Section(
        "1",
        marked("Introduction"),
        marked("A recurrent network takes a sentence word by word, so its steps cannot run side by side."),
        (Ask("rnn"),),
    ),
    Section(
        "2",
        marked("Background"),
        marked(
            "Convolutions do run side by side, but take more layers to join words that are further apart."
        ),
        left_out=marked("ByteNet and ConvS2S. Under §4, a plain convolution stands in for them."),
    ),
    Section(
        "3",
        marked("Model architecture"),
        marked("An encoder reads the source, and a decoder writes the translation one token at a time."),
        (
            Visit(marked("The model, block by block"), "architecture", exhibit=marked("Figure 1")),
            _exercise(marked("Write the whole model"), "model"),
            Visit(marked("Find the bug"), "build", {"tab": "bugs"}),
        ),
    ),
    Section(
        "3.1",
        marked("Encoder and decoder stacks"),
        marked("Each has six layers. A sub-layer's output is added to its input, and the sum is normalised."),
        (Ask("norm"), Visit(marked("Add & Norm"), "walkthrough", {"step": "add_norm"})),
    ),
    Section(
        "3.2.1",
        marked("Scaled dot-product attention"),
        marked("A query is compared with every key. A softmax turns the scores into weights on the values."),
        (
            Ask("scale"),
            Visit(
                marked("One query, step by step"), "attention", {"tab": "inside"}, marked("Figure 2, left")
            ),
            Visit(marked("Footnote 4, tried out"), "scaling", {"tab": "sweep"}),
            _exercise(marked("Write the attention"), "attention"),
        ),
    ),
    Section(
        "3.2.2",
        marked("Multi-head attention"),
        marked("Eight narrow heads attend side by side, and their results are joined."),
        (
            Ask("heads"),
            Visit(marked("Many heads at once"), "walkthrough", {"step": "heads"}, marked("Figure 2, right")),
            Visit(marked("What each head does"), "heads"),
        ),
    ),
    Section(
        "3.2.3",
        marked("Three uses of attention"),
        marked("The source attends to itself, and the translation to its own past and to the source."),
        (
            Ask("mask"),
            Visit(marked("Every head of each kind"), "attention", {"tab": "overview"}),
            _exercise(marked("Write the mask"), "causal_mask"),
        ),
    ),
    Section(
        "3.3",
        marked("Feed-forward networks"),
        marked("After attention, the same small network works on each position alone."),
        (
            Visit(marked("One token's way through it"), "walkthrough", {"step": "feed_forward"}),
            Visit(marked("What each block adds to a word"), "circuits", {"tab": "contributions"}),
        ),
    ),
    Section(
        "3.4",
        marked("Embeddings and softmax"),
        marked("One matrix turns tokens into vectors, and the last vector into scores for the next token."),
        (Ask("embedding"), Visit(marked("The candidates at each step"), "translate", {"tab": "candidates"})),
    ),
    Section(
        "3.5",
        marked("Positional encoding"),
        marked("Sines and cosines of many wavelengths are added to the embeddings, to give the word order."),
        (
            Ask("positions"),
            Visit(marked("See the waves"), "positions", {"tab": "encoding"}),
            Visit(marked("Absolute or relative?"), "positions", {"tab": "offsets"}),
            _exercise(marked("Write the encoding"), "positions"),
        ),
    ),
    Section(
        "4",
        marked("Why self-attention"),
        marked("It joins any two words in one step, and costs less than recurrence while n < d."),
        (Ask("distance", marked("Table 1")),),
    ),
    Section("5", marked("Training")),
    Section(
        "5.1",
        marked("Data and batching"),
        marked("4.5 million sentence pairs for German and 36 million for French, cut into pieces of words."),
        (Ask("data"), Visit(marked("Text becomes tokens"), "walkthrough", {"step": "tokens"})),
        marked("a model trained on that much. Ours are smaller, and read far less."),
    ),
    Section(
        "5.2",
        marked("Hardware and schedule"),
        marked("On eight GPUs, the base model took 12 hours and the big one 3.5 days."),
        (
            Visit(marked("Count parameters and FLOPs"), "architecture", {"tab": "calculator"}),
            Visit(marked("Our own runs"), "training", {"tab": "curves"}),
            Visit(marked("Train your own"), "training", {"tab": "live"}),
        ),
    ),
    Section(
        "5.3",
        marked("Optimiser"),
        marked("Adam, with a learning rate that rises for 4,000 steps and then falls."),
        (
            Ask("warmup"),
            Visit(marked("Equation 3, with any setting"), "schedule", {"tab": "formula"}),
            _exercise(marked("Write the schedule"), "schedule"),
        ),
    ),
    Section(
        "5.4",
        marked("Regularisation"),
        marked("Dropout, and label smoothing, which makes perplexity worse and BLEU better."),
        (
            Ask("smoothing"),
            Visit(marked("With and without dropout"), "experiments", {"twin": "no-dropout"}),
            _exercise(marked("Write the loss"), "smoothing"),
        ),
    ),
    Section("6", marked("Results")),
    Section(
        "6.1",
        marked("Machine translation"),
        marked("The big model beats every earlier one. Its translations are found by beam search."),
        (Ask("results", marked("Table 2")), Visit(marked("Beam search"), "translate", {"tab": "beam"})),
        marked("what averaging the last checkpoints is worth."),
    ),
    Section(
        "6.2",
        marked("Model variations"),
        marked("One setting of the base model is changed at a time, to see what it is worth."),
        (
            Visit(marked("Our changes beside theirs"), "experiments", exhibit=marked("Table 3")),
            Visit(marked("Learned or sinusoidal?"), "positions", {"tab": "learned"}),
        ),
        marked("the rows marked C, which change the model's size."),
    ),
    Section(
        "6.3",
        marked("Constituency parsing"),
        marked("The same model also learns to write out the grammatical structure of English sentences."),
        left_out=marked("this task, and its Table 4."),
    ),
    Section(
        "7",
        marked("Conclusion"),
        marked("The authors hope to go beyond text, and to make generating less sequential."),
        (Ask("cache"),),
        marked("images, sound and video. In a notebook, tv.watch draws an image model's attention."),
    ),
    Section(
        "",
        marked("Appendix"),
        marked("Some heads seem to follow the structure of the sentence."),
        (
            _example(marked("A distant word"), "distant", marked("Figure 3")),
            _example(marked("What a pronoun stands for"), "pronoun", marked("Figure 4")),
            _example(marked("A sentence's structure"), "structure", marked("Figure 5")),
        ),
    ),
)

SECTION_OF = {  # each question's, in the paper's order
    stop.question: section for section in OUTLINE for stop in section.stops if isinstance(stop, Ask)
}
