"""Model-written sentences to start from, each with something to look for."""

from transformer_viz.generate.model import Model

EXAMPLES = {
    "en": {
        "The little girl has bought a red ball for her dog.": "the verb moves",
        "The animal didn't cross the street because it was too tired.": "what is “it”?",
        "I know that he wants to buy a new car tomorrow.": "word order",
        "The cat saw the dog and the dog saw the cat.": "repeated words",
        "Two men in orange vests are repairing a street lamp.": "a photo caption",
        "Could you please turn off the light?": "a question",
        "It is raining. We are staying at home. Do you want some tea?": "several sentences",
        "The central bank raised interest rates to curb inflation.": "news, which is hard",
    },
    "zh": {
        "我昨天在图书馆看了一本书。": "time and place move",
        "他的妹妹比我高。": "a comparison",
        "你明天想和我一起去公园吗？": "a question",
        "这是我妈妈给我买的手表。": "a relative clause",
        "下雨了。我们在家喝茶吧。": "several sentences",
    },
    "decoder": {
        "When Mary and John went to the store, John gave a drink to": "who is left?",
        "The keys to the cabinet": "is or are?",
        "Mira Okonkwo paints boats. Everyone admires Mira Ok": "copying a name",
        "The capital of Italy is the city of": "a fact",
        "Monday, Tuesday, Wednesday,": "a sequence",
    },
    "encoder": {
        "The keys to the cabinet [MASK] on the table.": "is or are?",
        "The animal didn't cross the street because [MASK] was too tired.": "a pronoun",
        "She opened her [MASK] because it was raining.": "the clue comes after",
        "The rabbit hopped away. [SEP] The [MASK] chased it.": "a pair of sentences",
    },
    "letters": {
        "d a c b e": "five letters",
        "a b c d e f g h": "in order",
        "p r o b l e m s": "eight letters",
    },
}


def input_language(model: Model) -> str:
    """Which examples suit it. A translator that never saw a full stop has learned a task on letters."""
    if model.info.shape != "encoder-decoder":
        return model.info.shape
    return model.info.source_language or ("letters" if model.vocabulary.unseen_characters(".") else "")


def examples_for(language: str) -> dict[str, str]:
    return EXAMPLES.get(language, EXAMPLES["en"])
