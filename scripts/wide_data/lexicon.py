"""Single words and short phrases, read off a corpus through IBM model 1's word links."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

Pair = tuple[str, str]
_WORD = re.compile(r"\w+(?:-\w+)*'?|[^\w\s]")
_OPENERS = {"a", "an", "the", "my", "your", "our", "in", "on", "at", "for", "with", "very", "good", "new"}
_FUNCTION_WORDS = 40  # a phrase does not end on one of the commonest words


def words_and_phrases(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Each with its commonest translation, if that is common enough to trust."""
    sources, targets = ([_WORD.findall(pair[side]) for pair in pairs] for side in (0, 1))
    sources, targets = _truecased(sources), _truecased(targets)
    seen = Counter(word for sentence in sources for word in sentence)
    function_words = {word for word, _ in seen.most_common(_FUNCTION_WORDS)}
    found: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for source, target, links in zip(sources, targets, _mutual_links(sources, targets), strict=True):
        for start in links:
            for end in range(start + 1, start + 5):
                if end - 1 not in links or not source[end - 1].isalpha():
                    break
                places = sorted(links[place] for place in range(start, end))
                whole = source[start] in _OPENERS and source[end - 1] not in function_words
                if end - start == 1 or (whole and places[-1] - places[0] == end - start - 1):
                    translation = " ".join(target[places[0] : places[-1] + 1]).replace("' ", "'")
                    found[tuple(source[start:end])][translation] += 1
    for words, translations in found.items():
        translation, count = translations.most_common(1)[0]
        trusted = count >= (2 if len(words) > 1 else max(3, 0.2 * seen[words[0]]))
        if trusted and translation[-1].isalpha():
            yield " ".join(words), translation


def _truecased(sentences: list[list[str]]) -> list[list[str]]:
    """A first word as it is spelt inside sentences."""
    inside = Counter(word for sentence in sentences for word in sentence[1:])
    return [[max((first.lower(), first), key=inside.__getitem__), *rest] for first, *rest in sentences]


def _mutual_links(sources: list[list[str]], targets: list[list[str]]) -> Iterator[dict[int, int]]:
    """For each pair, the source and target words that choose each other."""
    ids: dict[str, int] = {}

    def numbered(sentence: list[str]) -> np.ndarray:
        return np.array([ids.setdefault(word.lower(), len(ids)) for word in sentence])

    shapes = [(len(source), len(target)) for source, target in zip(sources, targets, strict=True)]
    keys = [(numbered(s)[:, None] << 24 | numbered(t)).ravel() for s, t in zip(sources, targets, strict=True)]
    word_pairs, cells = np.unique(np.concatenate(keys), return_inverse=True)
    columns_before = np.cumsum([0] + [columns for _, columns in shapes])
    target_place = np.concatenate(
        [np.tile(np.arange(n) + before, m) for (m, n), before in zip(shapes, columns_before, strict=False)]
    )
    nearness = {
        (m, n): np.exp(-2 * abs((np.arange(m)[:, None] + 0.5) / m - (np.arange(n) + 0.5) / n)).ravel()
        for m, n in set(shapes)
    }
    prior = np.concatenate([nearness[shape] for shape in shapes])

    source_word, chance = word_pairs >> 24, np.ones(len(word_pairs))
    for _ in range(6):  # expectation-maximisation of p(target word | source word)
        share = chance[cells] * prior
        share /= np.bincount(target_place, share)[target_place]
        counts = np.bincount(cells, share)
        chance = counts / (np.bincount(source_word, counts)[source_word] + 2)

    scores = np.split(share * chance[cells], np.cumsum([m * n for m, n in shapes])[:-1])
    for shape, flat in zip(shapes, scores, strict=True):
        forward, backward = flat.reshape(shape).argmax(1).tolist(), flat.reshape(shape).argmax(0).tolist()
        yield {i: j for i, j in enumerate(forward) if backward[j] == i}
