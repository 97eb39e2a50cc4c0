"""Model-written sentences to start from, each with something to look for."""

from transformer_viz.core.language import marked, tr
from transformer_viz.generate.model import Model

EXAMPLES = {
    "en": {
        "The little girl has bought a red ball for her dog.": marked("the verb moves"),
        "The cat is sleeping because it is tired.": marked("what is “it”?"),
        "The animal didn't cross the street because it was too tired.": marked("does the “not” survive?"),
        "I know that he wants to buy a new car tomorrow.": marked("word order"),
        "The cat saw the dog and the dog saw the cat.": marked("repeated words"),
        "Two men in orange vests are repairing a street lamp.": marked("a photo caption"),
        "Could you please turn off the light?": marked("a question"),
        "It is raining. We are staying at home. Do you want some tea?": marked("several sentences"),
        "The government wants to reduce unemployment in rural areas.": marked("plain news"),
        "The central bank raised interest rates to curb inflation.": marked("news, which is hard"),
    },
    "zh": {
        "我昨天在图书馆看了一本书。": marked("time and place move"),
        "他的妹妹比我高。": marked("a comparison"),
        "你明天想和我一起去公园吗？": marked("a question"),
        "这是我妈妈给我买的手表。": marked("a relative clause"),
        "下雨了。我们在家喝茶吧。": marked("several sentences"),
    },
    "answering": {
        "What colour is grass?": marked("a fact"),
        "Is this review positive or negative? The soup was dreadful.": marked("a judgement"),
        "Translate to German: The cat is sleeping.": marked("an instruction"),
    },
    "continuing": {
        "When Mary and John went to the store, John gave a drink to": marked("who is left?"),
        "The keys to the cabinet": marked("is or are?"),
        "Mira Okonkwo paints boats. Everyone admires Mira Ok": marked("copying a name"),
        "The capital of Italy is the city of": marked("a fact"),
        "Monday, Tuesday, Wednesday,": marked("a sequence"),
    },
    "chatting": {
        "What is the capital of France?": marked("a fact"),
        "What is 12 plus 7?": marked("a sum, which is hard"),
        "Anna has a dog and Ben has a cat. Who has the cat?": marked("the answer is in the question"),
        "Why is the sky blue?": marked("a long answer"),
    },
    "classifying": {
        "The soup was dreadful.": marked("one word decides"),
        "The film was not bad at all.": marked("a negation"),
        "The room was small, but the view made up for it.": marked("a turn at “but”"),
        "Oh great, the train is late again.": marked("irony, which is hard"),
    },
    "classifying-zh": {
        "这碗汤难喝极了。": marked("one word decides"),
        "这部电影一点也不差。": marked("a negation"),
        "房间很小，但是风景很美。": marked("a turn at “but”"),
    },
    "filling-zh": {
        "北京是中国的首[MASK]。": marked("the rest of a word"),
        "我昨天买了一[MASK]书。": marked("a measure word"),
        "她撑起了[MASK]，因为外面在下雨。": marked("the clue comes after"),
        "我姐姐是医生，我很爱[MASK]。": marked("a pronoun"),
        "天气很冷。[SEP]出门要多穿衣[MASK]。": marked("a pair of sentences"),
    },
    "filling": {
        "The keys to the cabinet [MASK] on the table.": marked("is or are?"),
        "The animal didn't cross the street because [MASK] was too tired.": marked("a pronoun"),
        "She opened her [MASK] because it was raining.": marked("the clue comes after"),
        "The rabbit hopped away. [SEP] The [MASK] chased it.": marked("a pair of sentences"),
    },
    "plain": {  # for an encoder that predicts no words
        "The keys to the cabinet are on the table.": marked("a subject far from its verb"),
        "The animal didn't cross the street because it was too tired.": marked("what is “it”?"),
        "The rabbit hopped away. [SEP] The fox chased it.": marked("a pair of sentences"),
    },
    "letters": {
        "d a c b e": marked("five letters"),
        "a b c d e f g h": marked("in order"),
        "p r o b l e m s": marked("eight letters"),
    },
}


def input_language(model: Model) -> str:
    """Which examples suit it: a translator's language, or else its task, as in "filling" or "filling-zh".

    A translator that never saw a full stop has learned a task on letters.
    """
    # The chat switch keeps the example, so that the two outputs can be compared.
    name = "chatting" if model.info.has_chat_template else model.task.name
    language = model.info.source_language
    if name == "translating":
        return language or ("letters" if model.vocabulary.unseen_characters(".") else "")
    return f"{name}-{language}" if f"{name}-{language}" in EXAMPLES else name


def examples_of(model: Model) -> dict[str, str]:
    """Each with its hint, and with the model's own mask token."""
    examples = EXAMPLES.get(input_language(model), EXAMPLES["en"])
    if not model.task.has_output(first := next(iter(examples))) and "[MASK]" in first:
        examples = EXAMPLES["plain"]
    return {text.replace("[MASK]", model.task.mask): tr(hint) for text, hint in examples.items()}
