"""Model-written pairs of sentences: the worked examples, and others for the deletion test."""

import re
from dataclasses import dataclass

from transformer_viz.core.language import marked
from transformer_viz.generate.model import Model

Two = tuple[str, str]  # for sentence A, and for B


@dataclass(frozen=True)
class Example:
    topic: str
    texts: Two
    answers: Two | None = None  # without them, the model's own
    start: str = ""  # of A's output, before the answers
    more: tuple[str, ...] = ()  # further pairs, as a visitor would type them


_TIRED = ("The cat is sleeping because it is tired.", "The dog is sleeping because it is tired.")
_SLOW = ("The car is slow because it is old.", "The train is slow because it is old.")
_ARTICLE, _PRONOUN = marked("gender of the article"), marked("gender of the pronoun")
_AGREEMENT = marked("singular or plural")

# By the language read and the language written, or by the task of a model that does not translate.
_EXAMPLES: dict[tuple[str, str], tuple[Example, ...]] = {
    ("en", "de"): (
        Example(
            _ARTICLE,
            _TIRED,
            ("Die", "Der"),
            more=(
                "The lamp is new. | The table is new.",
                "The cat sleeps. | The dog sleeps.",
                "The door is open because it is broken. | The car is open because it is broken. | Die | Das",
            ),
        ),
        Example(_PRONOUN, _TIRED, ("sie", "er"), "Die Katze schläft, weil"),
        Example(
            marked("a photo caption"),
            ("A woman is painting a purple fence.", "A man is painting a purple fence."),
            ("Eine", "Ein"),
            more=("A woman is washing a purple boat. | A boy is washing a purple boat.",),
        ),
    ),
    ("en", "fr"): (
        Example(
            _ARTICLE,
            _SLOW,
            ("La", "Le"),
            more=(
                "The house is cheap because it is old. | The book is cheap because it is old.",
                "The door is open because it is broken. | The bag is open because it is broken.",
                "The house is cold because it is old. | The bed is cold because it is old.",
            ),
        ),
        Example(
            _PRONOUN,
            _SLOW,
            ("elle", "il"),
            "La voiture est lente parce qu'",
        ),
    ),
    ("zh", "en"): (
        Example(
            _PRONOUN,
            ("她明天想去河边看书。", "他明天想去河边看书。"),
            ("She", "He"),
            more=("她昨天在山上喝茶。 | 他昨天在山上喝茶。", "她不想买那个红杯子。 | 他不想买那个红杯子。"),
        ),
        Example(
            marked("his or her"),
            ("我妈妈卖了自己的车。", "我爸爸卖了自己的车。"),
            ("her", "his"),
            "My mother sold",
        ),
    ),
    ("continuing", ""): (
        Example(
            marked("the indirect object"),
            (
                "When Mary and John went to the store, John gave a drink to",
                "When Mary and John went to the store, Mary gave a drink to",
            ),
            ("Mary", "John"),
            more=(
                "When Anna and Tom got to the park, Tom gave a ball to | "
                "When Anna and Tom got to the park, Anna gave a ball to | Anna | Tom",
                "After Paul and Kate left the office, Paul sent a note to | "
                "After Paul and Kate left the office, Kate sent a note to | Kate | Paul",
            ),
        ),
        Example(_AGREEMENT, ("The keys to the cabinet", "The key to the cabinet"), ("are", "is")),
    ),
    ("filling", ""): (
        Example(
            _AGREEMENT,
            ("The keys to the cabinet [MASK] on the table.", "The key to the cabinet [MASK] on the table."),
            ("are", "is"),
            more=(
                "The books by the window [MASK] very old. | The book by the window [MASK] very old.",
                "The roads to the village [MASK] closed. | The road to the village [MASK] closed.",
            ),
        ),
        Example(
            marked("his or her"),
            ("The queen raised [MASK] hand.", "The king raised [MASK] hand."),
            ("her", "his"),
        ),
    ),
}
_OWN = marked("the model's own choice")
_CAPITAL = ("What is the capital of France?", "What is the capital of Spain?")
_OTHERWISE = {
    "chatting": Example(_OWN, _CAPITAL),
    "answering": Example(_OWN, _CAPITAL),
    "classifying": Example(_OWN, ("The soup was delicious.", "The soup was dreadful.")),
    "filling-zh": Example(_OWN, ("我妈妈说[MASK]很累。", "我爸爸说[MASK]很累。")),
    "letters": Example(_OWN, ("d a c b e", "f a c b g")),
    "zh": Example(_OWN, _EXAMPLES["zh", "en"][0].texts),
    "en": Example(_OWN, _TIRED),
}

# {clean|corrupted}. None of these is an example above.
_CHOICE = re.compile(r"\{(\w+)\|(\w+)\}")
_TESTS = {
    "en": (
        "I think that the {woman|man} is waiting outside.",
        "Yesterday we saw a very old {church|castle} there.",
        "The {children|child} will play in the garden.",
        "My {sister|brother} works in a small town.",
        "Today {we|they} are going to the beach.",
        "He put the {bottle|knife} on the floor.",
        "A young {woman|man} is reading in the sun.",
        "She {has|had} three green apples in her bag.",
        "They drink {milk|water} with their dinner.",
        "This {street|river} is much too long.",
        "Please give {her|him} the blue shirt.",
        "The boy is standing {behind|under} a tall tree.",
    ),
    "zh": (
        "我的{妹妹|弟弟}在学校。",
        "{我们|他们}今天很忙。",
        "他每天早上喝{茶|水}。",
        "她有{三|五}个孩子。",
        "这个房间很{大|小}。",
        "我想买一只{猫|狗}。",
        "请把书给{她|他}。",
        "汤姆{昨天|今天}没有来。",
        "我喜欢{红色|蓝色}的衣服。",
        "外面的天气很{冷|热}。",
        "{你|我}应该早点回家。",
        "她会说{法语|英语}吗？",
    ),
    "continuing": (
        "The {girl|boy} fell off the bike and hurt",
        "The {doctors|doctor} who came to the house",
        "She was born in {France|Spain} and speaks fluent",
        "It is {neither|either} very good for you",
        "Today is {Monday|Friday}, so tomorrow is",
        "I was so {hungry|thirsty} that I had to",
        "The opposite of {hot|big} is of course",
        "My {aunt|uncle} called and said that",
        "He picked up the {guitar|pen} and began to",
        "The capital of {Japan|Germany} is the city of",
        "Yesterday {we|I} cooked dinner all by",
        "In {winter|summer} the weather here is very",
    ),
    "filling": (
        "The {girl|boy} fell off the bike and hurt [MASK] knee.",
        "The {doctors|doctor} who came to the house [MASK] kind.",
        "She was born in {France|Spain} and speaks [MASK] at home.",
        "It is {neither|either} good [MASK] bad for you.",
        "I was so {hungry|thirsty} that I had to [MASK] something.",
        "My {aunt|uncle} called and said that [MASK] was late.",
        "He picked up the {guitar|pen} and began to [MASK] quietly.",
        "The capital of {Japan|Germany} is the city of [MASK] today.",
        "Yesterday {we|I} cooked dinner all by [MASK] again.",
        "In {winter|summer} the weather here is very [MASK] indeed.",
        "We saw [MASK] {elephant|tiger} at the zoo.",
        "Look at [MASK] {flowers|flower} over there.",
    ),
    "classifying": (
        "The film was {wonderful|terrible} from the start.",
        "I really {love|hate} this little town.",
        "Our room was {clean|filthy} when we arrived.",
        "What a {brilliant|boring} way to spend a day.",
        "The staff were {kind|rude} to all of us.",
        "This is the {best|worst} book on my shelf.",
    ),
    "letters": ("{a|k} c h e {b|m}", "{g|b} f d j i {l|a}", "{m|c} e k h {d|n}", "{n|e} i b g l {f|o}"),
}


def examples_for(model: Model) -> tuple[Example, ...]:
    read, written = _reads(model), model.info.target_language if model.task.translates else ""
    return _EXAMPLES.get((read, written)) or (_OTHERWISE.get(read, _OTHERWISE["en"]),)


def deletion_pairs(model: Model) -> list[Two]:
    patterns = _TESTS.get(_reads(model), _TESTS["filling" if model.task.mask else "en"])
    return [(_CHOICE.sub(r"\1", pattern), _CHOICE.sub(r"\2", pattern)) for pattern in patterns]


def _reads(model: Model) -> str:
    """A translator that never saw a full stop has learned a task on letters."""
    if (task := model.task.name) != "translating":
        return "filling-zh" if model.task.mask and model.info.source_language == "zh" else task
    return model.info.source_language or ("letters" if model.vocabulary.unseen_characters(".") else "en")
