import numpy as np
import polars as pl
import pytest

torch = pytest.importorskip("torch")

from ripplecast.corpus.prefixes import Prefixes  # noqa: E402
from ripplecast.errors import InputError, TooLittleData  # noqa: E402
from ripplecast.questions.spread import neural, wording  # noqa: E402
from ripplecast.questions.spread.models.tan import Tan, TanConfig, TanNetwork  # noqa: E402
from ripplecast.questions.spread.sequences import LONGEST, Batch, Sequences, cross_entropy, true_ranks  # noqa: E402

TEXTS = {"rain": "暴雨 引发 洪水", "ball": "a great football final"}
SMALL = {"encoder": "corpus", "topics": 2, "dimensions": 8, "layers": 2, "batch_size": 8, "learning_rate": 0.5}


@pytest.fixture(scope="module")
def topical(plant, make_corpus):
    """One author for everything, so that only the text tells the first audience."""
    rng = np.random.default_rng(0)
    topics = rng.choice(list(TEXTS), 200)
    cascades = [["news", *(f"{topic}{n}" for n in rng.choice(8, 2, replace=False))] for topic in topics]
    return make_corpus(posts=plant.posts(cascades, [TEXTS[topic] for topic in topics]))


def chance_of(plant, model, corpus, crowd, text):
    answer = plant.ask(model, corpus, ["news"], 200, text, top=20)
    return answer.filter(pl.col("user_id").str.starts_with(crowd))["score"].sum()


def test_text_changes_tans_answer_and_its_topics_are_the_planted_ones(plant, topical):
    model = plant.fit(topical, "tan", **SMALL, epochs=30, patience=30)
    for crowd, text in TEXTS.items():
        assert chance_of(plant, model, topical, crowd, text) > 0.8
    assert 0.2 < chance_of(plant, model, topical, "rain", None) < 0.8
    for words, users in model.topics.select("words", "user_ids").rows():
        (crowd,) = {user[:4] for user in users}
        assert words and all(word in TEXTS[crowd] for word in words)


def test_without_text_it_changes_nothing(plant, topical):
    model = plant.fit(topical, "tan", **SMALL | Tan.ablations["no text"], epochs=1)
    assert len({chance_of(plant, model, topical, "rain", text) for text in TEXTS.values()}) == 1


def test_the_pretrained_encoder_is_used_where_its_extra_is_installed(topical, monkeypatch):
    class Encoder:
        def encode(self, texts, cache):
            return np.eye(3, dtype=np.float32)[texts.str.contains("rain|暴雨").cast(int).to_numpy()]

    monkeypatch.setattr(wording, "sentence_encoder", lambda name: Encoder())
    texts, rng = pl.Series(list(TEXTS.values()) * 3), np.random.default_rng(0)
    for installed in (False, True):
        monkeypatch.setattr(wording, "has_extra", lambda _, installed=installed: installed)
        found = wording.Wording.fit(texts, "auto", topical.cache, rng)
        assert (found.pretrained is not None) == installed
    vectors = found.vectors(pl.Series(["rain", "暴雨", None, ""]), topical.cache)
    assert vectors[0] @ vectors[1] == pytest.approx(1)
    assert not vectors[2:].any()


def network_and_batch(**options):
    torch.manual_seed(0)
    network = TanNetwork(TanConfig(dimensions=4, **options), 9, 3).eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    user = torch.tensor([[3, 1, 9, 4, 0], [2, 5, 9, 9, 9]])
    return network.requires_grad_(False), Batch(user, 50.0 * torch.arange(10).view(2, 5) ** 2, torch.randn(2, 3), None)


@pytest.mark.parametrize("change", [{}, *Tan.ablations.values()], ids=["whole", *Tan.ablations])
def test_a_position_sees_nothing_after_it(change):
    network, batch = network_and_batch(**change)
    shorter = batch._replace(user=batch.user[:, :3], time=batch.time[:, :3])
    assert torch.allclose(network(batch)[:, :3], network(shorter), atol=1e-5)


@pytest.mark.parametrize("decay", [True, False])
def test_times_matter_only_through_the_decay(decay):
    network, batch = network_and_batch(decay=decay)
    assert torch.allclose(network(batch), network(batch._replace(time=batch.time * 30))) != decay


def test_losses_and_ranks_match_a_plain_loop():
    network, batch = network_and_batch(prototype_weight=1)
    states, loss, ranks = network(batch), 0, []
    for row, place in [(0, 0), (0, 2), (0, 3), (1, 0)]:
        users = batch.user[row].tolist()
        left = [user for user in range(9) if user not in users[: place + 1]]
        scores = (network.targets()[left] * states[row, place]).sum(2).amax(1)
        true = left.index(users[place + 1])
        loss -= scores.log_softmax(0)[true]
        ranks.append(int((scores >= scores[true]).sum()))
    assert cross_entropy(network, batch, torch.arange(9), torch.zeros(9)).item() == pytest.approx(float(loss), rel=1e-4)
    assert true_ranks(network, batch).tolist() == ranks
    cosines = torch.cosine_similarity(network.users[:, :, None], network.prototypes, dim=3)
    assert torch.isclose(network.penalty(), -cosines.log_softmax(2).diagonal(dim1=1, dim2=2).sum())


def test_sampled_rivals_stand_for_everyone():
    rng, counts = np.random.default_rng(0), 1 + 1000 // np.arange(1, 2001)
    assert np.mean([np.exp(neural._draw(counts, 200, rng)[1]).sum() for _ in range(50)]) == pytest.approx(
        2000, rel=0.05
    )


def test_a_long_prefix_keeps_its_author_and_its_end():
    prefixes = Prefixes(np.array([0, 0, 700]), np.arange(700), np.arange(700.0), np.ones(2, bool))
    batch = Sequences(prefixes, np.zeros((2, 1)), 700, torch.device("cpu")).batch(np.arange(2))
    assert batch.length.tolist() == [1, LONGEST]
    assert batch.user[1].tolist() == [0, *range(701 - LONGEST, 700)]


def test_training_stops_early(plant, topical):
    model = plant.fit(topical, "gru-doc", encoder="corpus", dimensions=8, epochs=10_000, patience=1)
    assert model.validation["epochs"] < 100


def test_a_missing_device_and_too_few_cascades_are_named(plant, make_corpus, topical):
    with pytest.raises(InputError, match="abacus"):
        plant.fit(topical, "tan", device="abacus")
    with pytest.raises(TooLittleData, match="20 cascades"):
        plant.fit(make_corpus(posts=plant.posts(["ab"])), "tan")
