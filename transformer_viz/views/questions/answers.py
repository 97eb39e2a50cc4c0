"""Readers' questions in their own words, each with its answer and the picture of its idea."""

from collections.abc import Callable
from dataclasses import dataclass

from plotly.graph_objects import Figure

from transformer_viz.core.language import marked
from transformer_viz.views.questions import pictures
from transformer_viz.views.scaling.charts import row_chart
from transformer_viz.views.scaling.scores import REASON, ROW_CAPTION, typical_row
from transformer_viz.views.schedule.figures import schedule


@dataclass(frozen=True)
class Answer:
    question: str
    in_short: str
    in_full: str
    picture: Callable[[], Figure]
    caption: str


ANSWERS = {  # by each one's name in the URL
    "norm": Answer(
        marked("Why LayerNorm, not BatchNorm?"),
        marked("LayerNorm needs only the token itself"),
        marked(
            "Both shift and scale a set of numbers to mean 0 and variance 1. They differ in the set.\n\n"
            "LayerNorm takes the features of **one token**, so it works the same in training and in use, "
            "whatever else is in the batch. BatchNorm takes one feature across **all tokens** of the batch. "
            "A sentence then depends on its neighbours, padding must be kept out, and writing one word at a "
            "time has to rely on averages saved in training.\n\n"
            "The paper itself gives no reason."
        ),
        pictures.norm_axes,
        marked("A batch of three sentences, a row for each token. Coloured cells are standardised together."),
    ),
    "scale": Answer(
        marked("Why divide by √d_k?"),
        marked("So that the softmax does not saturate and lose its gradient"),
        REASON,
        lambda: row_chart(typical_row()),
        ROW_CAPTION,
    ),
    "rnn": Answer(
        marked("How is it different from an RNN?"),
        marked("No word has to wait for the one before"),
        marked(
            "A recurrent network (RNN) reads one word at a time, and carries all it knows in one state. "
            "Step 7 cannot start before step 6 ends, and an early word must survive every step between.\n\n"
            "Self-attention lets each word look **directly** at every other, and all words do so **at "
            "once**, which suits a GPU. The price: n words make n² pairs, and word order has to be added "
            "separately."
        ),
        pictures.chain_or_pairs,
        marked("The numbers are steps in time. Colour follows the path between the two words in bold."),
    ),
    "embedding": Answer(
        marked("Why multiply embeddings by √d_model?"),
        marked("So that the position does not drown the word"),
        marked(
            "A word's embedding and its position's vector are added together. The position is made of sines "
            "and cosines, which makes it long. The embedding starts short, because the same matrix also "
            "scores the next word, where long rows would saturate the softmax: one word would take all.\n\n"
            "Multiplying by √d_model brings the two to a **like size**. Nothing is normalised to length 1 "
            "here. The paper gives no reason; this is the plausible one."
        ),
        pictures.word_and_position,
        marked("Lengths before training at d_model = 512, drawn to scale. The directions are made up."),
    ),
    "heads": Answer(
        marked("Why several heads?"),
        marked("To look for several things at once"),
        marked(
            "One head gives each word one set of weights, and so one weighted average. If a word needs "
            "three things from three places, they arrive blended.\n\n"
            "Several heads each have their **own queries, keys and values**, and their results are kept "
            "side by side. Each is narrower, so together they cost about as much as one wide head. Nobody "
            "assigns them their roles."
        ),
        pictures.several_heads,
        marked("A sketch. Real heads are seldom this tidy."),
    ),
    "mask": Answer(
        marked("What is the mask for?"),
        marked("To keep the decoder from seeing the answer"),
        marked(
            "In training, the decoder gets the whole right translation at once, and every position learns "
            "to predict the next word. That word stands just one place to the right, so copying it would "
            "be easy, and useless later, when it has not been written yet.\n\n"
            "The mask sets the scores of all later positions to −∞, so the softmax gives them **exactly no "
            "weight**. The encoder needs no such mask: its sentence is complete from the start."
        ),
        pictures.masked_triangle,
        marked("All rows are computed at once. Only the ticked cells get any weight."),
    ),
    "positions": Answer(
        marked("How does it know the word order?"),
        marked("Each position adds a vector of its own"),
        marked(
            "Attention compares words by what they are, not by where they stand. Shuffle the words, and the "
            "encoder's outputs are only shuffled with them.\n\n"
            "So a vector for each position, PE, is **added** to the word there. The paper builds it from "
            "sines and cosines of many speeds, like the hands of a clock. It marks the absolute position, "
            "but moving on by k places always turns the hands by the same angles, so distances are easy "
            "to read."
        ),
        pictures.bag_of_words,
        marked("What the encoder's attention gets from two sentences of the same words."),
    ),
    "warmup": Answer(
        marked("Why warm up the learning rate?"),
        marked("Large early steps can wreck a random model"),
        marked(
            "The learning rate is the size of each training step. At first the weights are random, and the "
            "optimiser has seen too few gradients to judge their size. Full steps then can push the model "
            "somewhere that it is slow to leave.\n\n"
            "So the rate **climbs** from nearly zero, then **falls** so that the model can settle. The paper "
            "gives the formula and no reason; this is the usual one."
        ),
        lambda: schedule().update_layout(height=290),
        marked("The paper's Equation 3, for its base model."),
    ),
    "smoothing": Answer(
        marked("What does label smoothing do?"),
        marked("It teaches the model not to be too sure"),
        marked(
            "Plain training asks for 100% on the one right token, though a sentence has many good "
            "translations. The model can only get closer to that by making its scores ever more extreme.\n\n"
            "Smoothing of 0.1 asks for **about 90%** on the right token, and spreads the other 10% over the "
            "whole vocabulary. The best confidence is then about 0.9, not 0.1."
        ),
        pictures.smoothed_target,
        marked("The target that the model is trained towards."),
    ),
    "distance": Answer(
        marked("Does it matter how far apart two words are?"),
        marked("Attention reaches any word in one step"),
        marked(
            "A word often depends on one far away, as a verb does on its subject. To learn that, a signal "
            "must travel from one to the other, and the gradient back. Some of it may be lost at every "
            "step.\n\n"
            "In an RNN, each word between them adds a step. A convolution sees only its neighbours, so it "
            "needs more layers to see further. In self-attention the path is **one step at any distance**."
            "\n\nThe paper argues that short paths make such links easier to learn. It counts the steps in "
            "Table 1, and runs no experiment on them."
        ),
        pictures.path_lengths,
        marked("From the first of nine words to the last. The convolution sees three words at a time."),
    ),
    "data": Answer(
        marked("Does it need more data than an RNN?"),
        marked("It assumes less, so it may have more to learn"),
        marked(
            "An RNN is built to read in order, and remembers best what it read last. That suits language, "
            "where near words mostly matter more, and it does not have to be learned. Such a built-in "
            "assumption is called an **inductive bias**.\n\n"
            "Attention starts with no such preference: even to look at the word before is something that it "
            "must **learn from examples**. So it may do worse on little data, and gain more from much.\n\n"
            "That is a common reading. The paper does not claim it, and does not test it."
        ),
        pictures.assumptions,
        marked("A sketch of how much each word (row) hears of each other word, before any training."),
    ),
    "cache": Answer(
        marked("Training is parallel, so why is generating slow?"),
        marked("Each new token has to wait for the last"),
        marked(
            "In training the whole translation is given, so all its positions are computed at once. In use, "
            "the decoder must choose a token before it can read it: **n tokens take n passes**.\n\n"
            "Because of the mask, a new token changes nothing before it. So the earlier keys and values can "
            "be kept in a **cache**, and each pass adds only one row. That saves work and costs memory, "
            "which is why later models let heads share their keys and values.\n\n"
            "The paper names less sequential generation as a goal, and does not describe the cache."
        ),
        pictures.growing_cache,
        marked("A row for each pass, and a cell for each token's key and value."),
    ),
    "results": Answer(
        marked("How good is it, and at what cost?"),
        marked("The paper reports better translations for less training"),
        marked(
            "Translations of news are scored by BLEU, and training by FLOPs: how many additions and "
            "multiplications it took.\n\n"
            "From English to German, the big model scores **28.4**, where the best before it, several models "
            "together, had 26.4. Even the base model beats that with 27.3, for about **a third** of the "
            "lowest cost listed for an earlier model.\n\n"
            "From English to French the lead is smaller, 41.8 against 41.3, and the base model trails with "
            "38.1."
        ),
        pictures.shared_runs,
        marked("What BLEU counts. It averages these shares, and marks down a translation that is too short."),
    ),
}
