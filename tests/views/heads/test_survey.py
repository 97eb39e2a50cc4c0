import shutil

import pandas as pd
import pytest
import sacrebleu
import torch

import transformer_viz as tv
from transformer_viz.analysis.removal import AT_RANDOM, BY_IMPORTANCE, Bench
from transformer_viz.core.language import speaking
from transformer_viz.generate.loading import shipped_models
from transformer_viz.store.checkpoint import Checkpoint
from transformer_viz.views.heads.labels import IDLE
from transformer_viz.views.heads.removal import with_removal
from transformer_viz.views.heads.repeats import repeat_scores, repeated_trace
from transformer_viz.views.heads.sentences import MAX_SENTENCES, SURVEYS, Sentences, built_in, read_upload
from transformer_viz.views.heads.survey import ROLES, survey, targets_of, told_by
from transformer_viz.views.heads.survey_files import save_survey, saved_survey

PAIRS = Sentences(
    ("the cat saw the dog .", "a big red dog runs", "cat", "the dog sleeps ?"),
    ("die Katze sah der Hund .", "ein Hund läuft", "Katze", "der Hund schläft ?"),
)


@pytest.fixture(scope="module")
def planted(make_checkpoint):
    """Encoder head 0.0 is uniform, encoder head 1.1 saturated, and cross head 1.0 wired to nothing."""
    folder = make_checkpoint(max_positions=24)
    checkpoint = Checkpoint.open(folder)
    with torch.no_grad():
        checkpoint.model.encoder[0].self_attention.query.weight[:8] = 0
        checkpoint.model.encoder[1].self_attention.query.weight[8:] *= 1000
        checkpoint.model.decoder[1].cross_attention.output.weight[:, :8] = 0
    checkpoint.save(folder)
    return tv.load(folder)


@pytest.fixture(scope="module")
def surveyed(planted):
    return with_removal(planted, survey(planted, PAIRS))


def row(surveyed, kind, layer, head):
    return surveyed.labelled().query("kind == @kind and layer == @layer and head == @head").iloc[0]


def test_planted_heads_are_found(surveyed):
    assert len(surveyed.heads) == (3 + 2 + 2) * 2
    assert "uniform" in row(surveyed, "encoder", 0, 0)["labels"]
    assert "saturated" in row(surveyed, "encoder", 1, 1)["labels"]
    assert surveyed.heads.importance.abs().idxmin() == row(surveyed, "cross", 1, 0).name
    assert row(surveyed, "cross", 1, 0).importance == pytest.approx(0, abs=1e-6)


def test_importance_is_the_loss_change_when_the_heads_weights_are_zeroed(planted, surveyed):
    checkpoint = Checkpoint.open(planted.info.folder)

    def loss():
        losses = []
        for texts in zip(PAIRS.sources, PAIRS.references, strict=True):
            source, target = (torch.tensor([checkpoint.tokenizer.encode(text)]) for text in texts)
            logits = checkpoint.model(source, target)
            losses.append(torch.nn.functional.cross_entropy(logits[0], target[0], reduction="none"))
        return torch.cat(losses).mean().item()

    intact = loss()
    checkpoint.model.decoder[0].self_attention.output.weight.data[:, 8:] = 0
    assert row(surveyed, "decoder", 0, 1).importance == pytest.approx(loss() - intact, abs=1e-5)
    assert surveyed.pruning.loss[0] == pytest.approx(intact, abs=1e-5)


def test_the_most_telling_sentences_show_the_statistic_most(planted, surveyed):
    head = row(surveyed, "cross", 1, 1)
    traces = [planted.trace(*pair) for pair in zip(PAIRS.sources, PAIRS.references, strict=True)]
    entropies = [trace.saturation("cross")["entropy"][head["layer"], head["head"]] for trace in traces]
    assert head.telling["entropy"] == sorted(range(4), key=lambda index: -entropies[index])[:3]


def test_pruning_removes_the_least_important_heads_first(planted, surveyed):
    curves = dict(list(surveyed.pruning.groupby("order")))
    point = curves[BY_IMPORTANCE].iloc[3]
    least = surveyed.heads.nsmallest(point.removed, "importance")
    edits = [tv.AblateHead(*head) for head in least[["kind", "layer", "head"]].itertuples(index=False)]
    translations = [planted.translate(text, 1, edits).text for text in PAIRS.sources]
    assert point.chrf == pytest.approx(sacrebleu.corpus_chrf(translations, [PAIRS.references]).score)
    tokens = sum(len(planted.target_ids(text)) for text in PAIRS.references)
    assert point.loss == pytest.approx(-sum(planted.score(PAIRS.sources, PAIRS.references, edits)) / tokens)
    for end in (0, -1):
        assert curves[BY_IMPORTANCE].loss.iloc[end] == curves[AT_RANDOM].loss.iloc[end]


def test_without_references_the_models_own_translations_are_the_targets(planted):
    reports = []
    watched = survey(planted, Sentences(("cat",)))
    own = with_removal(planted, watched, lambda done, total: reports.append(done / total))
    assert own.pruning.chrf[0] == 100
    assert [telling["importance"] for telling in own.heads.telling] == [[0]] * 14
    assert reports == sorted(reports) and 0.9 < reports[-1] <= 1


@pytest.mark.parametrize("family", ["gpt2", "llama", "bert"])
def test_a_single_stacks_importance_is_what_scoring_without_the_head_gives(tiny_of, family):
    model, sentences = tiny_of(family), Sentences(("the cat saw the dog", "the dog", "the cat, the dog?"))
    found, bench = (
        with_removal(model, survey(model, sentences)),
        Bench(model, sentences.sources, targets_of(model, sentences)),
    )
    (kind,) = model.info.stacks
    assert not {"agreement", "chrf"} & {*found.heads, *found.pruning}

    def loss(*edits):
        traces = model.trace_examples([""] * 3, [""] * 3, bench.examples, edits)
        return -torch.cat([trace.log_probs for trace in traces]).mean().item()

    for layer in range(2):
        rise = loss(tv.AblateHead(kind, layer, 1)) - loss()
        assert row(found, kind, layer, 1).importance == pytest.approx(rise, abs=1e-4)
    assert found.pruning.loss[0] == pytest.approx(loss(), abs=1e-4)
    if family == "bert":
        for example, text in zip(bench.examples, sentences.sources, strict=True):
            (hidden,) = example.rows
            assert example.ids[kind][hidden] == model.vocabulary.mask_id
            assert example.target == [model.source_ids(text)[hidden]]


def test_an_encoder_that_predicts_nothing_is_watched_but_not_pruned(tiny_of):
    model = tiny_of("bert", head=False)
    assert tv.figures.survey(model, "induction", ["the cat"]).data
    with pytest.raises(tv.InputError, match="no loss to raise"):
        tv.figures.survey(model, "pruning", ["the cat"])


@pytest.mark.parametrize("family", ["ours", "gpt2", "bert"])
def test_repeat_scores_are_the_weights_on_the_first_copy_and_on_what_followed_it(tiny, tiny_of, family):
    model = tiny if family == "ours" else tiny_of(family)
    scores = repeat_scores(model)
    runs = [repeated_trace(model, 20, seed) for seed in range(4)]
    for stack in model.info.stacks:
        duplicate, induction = [], []
        for trace, run in runs:
            for id_ in run:
                first, second = (at for at, one in enumerate(trace.streams[stack].ids) if one == id_)
                duplicate.append(trace.attention[stack][..., second, first])
                induction.append(trace.attention[stack][..., second, first + 1])
        torch.testing.assert_close(scores[stack]["duplicate"], torch.stack(duplicate).mean(0))
        torch.testing.assert_close(scores[stack]["induction"], torch.stack(induction).mean(0))


@pytest.mark.hub
def test_gpt2s_known_heads_are_found(real):
    found = survey(real("openai-community/gpt2"), Sentences(built_in("en", "").sources[:3]))

    def first(count, column):
        return {f"{head['layer']}.{head['head']}" for _, head in found.ranked(column)[:count].iterrows()}

    assert first(1, "previous") == {"4.11"}
    assert first(5, "induction") == first(5, ROLES) == {"5.1", "5.5", "6.9", "7.2", "7.10"}


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        (Sentences(()), "1 to 500 sentences"),
        (Sentences(("cat",) * (MAX_SENTENCES + 1)), "not 501"),
        (Sentences(("cat", "a " * 200)), "Sentence 2 has 401 tokens; the limit is 160"),
        (Sentences(("cat",), ("Hund " * 600,)), "Sentence 1: .* the limit"),
        (Sentences(("a " * 50,) * 50), "10,100 tokens"),
        (Sentences(("a",) * 100, ("a " * 50,) * 100), "10,[34]00 tokens"),
        (Sentences(("\u200b",)), "Sentence 1 holds nothing"),
    ],
)
def test_sentences_past_the_limits_are_refused(tiny, sentences, message):
    with pytest.raises(tv.InputError, match=message):
        survey(tiny, sentences)


def test_built_in_sentences_follow_the_models_languages():
    for languages in (("en", "de"), ("en", "fr"), ("zh", "en")):
        sentences = built_in(*languages)
        assert len(set(sentences.sources)) == len(set(sentences.references)) == 40
    assert built_in("en", "ro") == Sentences(built_in("en", "de").sources)
    assert built_in("", "") is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pairs.tsv", "A dog.\tEin Hund.\nGo, now!\tGeh jetzt!\n"),
        ("deu.txt", "A dog.\tEin Hund.\tCC-BY\n\nGo, now!\tGeh jetzt!\tCC-BY"),
        ("PAIRS.CSV", '\ufeffde;en\r\nEin Hund.;A dog.\r\nGeh jetzt!;"Go, now!"\r\n'),
        ("x.jsonl", '{"en": "A dog.", "de": "Ein Hund."}\n{"en": "Go, now!", "de": "Geh jetzt!"}'),
    ],
)
def test_uploaded_tables_give_pairs(name, text):
    expected = Sentences(("A dog.", "Go, now!"), ("Ein Hund.", "Geh jetzt!"))
    assert read_upload(name, text.encode(), "en", "de") == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("saved.csv", 'A dog.\n"Go, now!"\nA cat.\n'),
        ("typed.csv", "A dog.\nGo, now!\nA cat.\n"),
        ("headed.tsv", "Sentence\nA dog.\nGo, now!\nA cat.\n"),
    ],
)
def test_an_uploaded_column_gives_sentences(name, text):
    assert read_upload(name, text.encode(), "en", "de") == Sentences(("A dog.", "Go, now!", "A cat."))


def test_uploaded_accents_are_composed():
    assert read_upload("a.txt", "Gro\u0308ße".encode(), "de", "en") == Sentences(("Größe",))
    assert read_upload("a.tsv", "size\tGro\u0308ße".encode(), "en", "de").references == ("Größe",)


@pytest.mark.parametrize("text", ["1,A dog.,Ein Hund.", "id,sentence\n1,A dog.", "fr,it,es\na,b,c"])
def test_unclear_columns_get_advice_that_needs_no_command_line(text):
    with pytest.raises(tv.InputError, match=r"^mine\.csv[^=]* Head the sentences “source”[^=]*$"):
        read_upload("mine.csv", text.encode(), "en", "de")


def test_uploaded_lines_give_sentences():
    content = "\ufeffA dog.\r\n\r\nGo, now!\t\r\n".encode()
    assert read_upload("lines.txt", content, "en", "de") == Sentences(("A dog.", "Go, now!"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("mine.txt", b"fine\nGr\xf6\xdfe", "^mine.txt, line 2: not UTF-8"),
        ("mine.jsonl", b"{", "^mine.jsonl, line 1: not JSON"),
        ("mine.tsv", b"a b\tc d\ne f\t\n", "^mine.tsv, pair 2: one side is empty"),
        ("mine.pdf", b"", "must end in"),
        ("mine.txt", b"a\n" * 2**21, "bytes; the limit"),
    ],
    ids=["encoding", "json", "half a pair", "type", "size"],
)
def test_a_bad_upload_is_named_with_its_fault(name, content, message):
    with pytest.raises(tv.InputError, match=message):
        read_upload(name, content, "en", "de")


def test_a_saved_survey_is_shown_only_for_its_own_weights_and_sentences(planted, surveyed, tmp_path):
    save_survey(surveyed, planted, tmp_path)
    with speaking("zh"):
        saved = saved_survey(planted, PAIRS, tmp_path)
    pd.testing.assert_frame_equal(saved.heads, surveyed.heads, atol=1e-5)
    pd.testing.assert_frame_equal(saved.pruning, surveyed.pruning, atol=1e-5, check_dtype=False)
    assert saved_survey(planted, Sentences(PAIRS.sources), tmp_path) is None

    retrained = shutil.copytree(planted.info.folder, tmp_path / planted.info.folder.name)
    checkpoint = Checkpoint.open(retrained)
    checkpoint.model.encoder[0].feed_forward.expand.bias.data += 1
    checkpoint.save(retrained)
    assert saved_survey(tv.load(retrained), PAIRS, tmp_path) is None


@pytest.mark.parametrize("name", shipped_models())
def test_shipped_surveys_equal_a_recomputation(name):
    model = tv.load(name)
    sentences = built_in(model.info.source_language, model.info.target_language)
    saved = saved_survey(model, sentences)
    assert saved, f"Run: python -m scripts.survey {name}"
    assert (SURVEYS / f"{name}.json").stat().st_size < 60_000

    heads = [head for _, head in saved.heads.iterrows()]
    assert all(told_by(head, column) for head in heads for column in (ROLES, *saved.columns))
    assert not set(saved.ranked(ROLES).iloc[0]["labels"][:1]) & set(IDLE)  # the page opens on it

    needed = saved.heads.loc[saved.heads.importance.idxmax()]
    removed = [tv.AblateHead(needed["kind"], needed["layer"], needed["head"])]
    tokens = sum(len(model.target_ids(text)) for text in sentences.references)
    intact, without = (
        -sum(model.score(sentences.sources, sentences.references, edits)) / tokens for edits in ([], removed)
    )
    assert (saved.pruning.loss[0], needed.importance) == pytest.approx((intact, without - intact), abs=1e-3)
    if name == "zh-en":
        measured = survey(model, sentences)
        columns = measured.columns
        pd.testing.assert_frame_equal(saved.heads[columns], measured.heads[columns], atol=0.01)
