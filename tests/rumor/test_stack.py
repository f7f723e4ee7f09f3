"""rumor_stack, encoder_probe and the choice of their encoder."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from scipy.optimize import minimize
from scipy.special import logit
from scipy.stats import multivariate_normal
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize

import socialml
from socialml.rumor.layers import encoders, sentences
from socialml.rumor.models.rumor_stack import experts
from socialml.rumor.models.rumor_stack.audience import Audience
from tests.rumor.samples import claims_of, table

ENGLISH = [
    "Police say that the gunman was shot at the scene, and two of his hostages are free",
    "Mayor to resign after vote on new bridge",
    "BREAKING: café roof collapses in Zürich, 3 hurt http://t.co/x",
    "I can't believe this is happening to them",
]
OTHERS = {
    "chinese": ["网传明天全市停水三天，请大家转发"],
    "russian": ["Полиция сообщает, что стрелок задержан"],
    "spanish": ["La policia dice que no hay heridos en el centro", "No me lo puedo creer"],
    "dutch": ["De politie weet niet of er in het centrum iemand gewond is of was"],
    "danish": ["Politiet siger at det er for tidligt at sige noget om de to ofre"],
    "indonesian": ["Polisi mengatakan tidak ada korban dalam kejadian itu"],
    "mixed": [*ENGLISH, "Полиция сообщает, что стрелок задержан"],
}


def fitted(name, posts, *overrides):
    model, data = socialml.build(name, posts, ["model.text_encoder=null", *overrides])
    model.ensure_fitted(data)
    return model.eval(), data


def texts_as_table(texts):
    return table(20, 1).assign(text=[f"{text} {n}" for n, text in enumerate(np.resize(texts, 20))])


@pytest.fixture
def loaded_encoders(tmp_path, monkeypatch):
    """A tiny network answers for every encoder. This lists the names that were asked for."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "hoax", "official", "says"]
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1}
    network = transformers.BertModel(
        transformers.BertConfig(vocab_size=8, intermediate_size=8, **sizes)
    )
    tokenizer, asked = transformers.BertTokenizer.from_pretrained(tmp_path), []

    def frozen(name, *_):
        asked.append(name)
        return tokenizer, network.eval()

    monkeypatch.setenv("SOCIALML_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sentences, "_frozen", frozen)
    return asked


@pytest.mark.parametrize("language", ["english", *OTHERS])
def test_only_english_is_taken_for_english(language):
    claims = claims_of(texts_as_table(OTHERS.get(language, ENGLISH)))
    assert encoders.is_english(claims) == (language == "english")


@pytest.mark.parametrize("name", ["rumor_stack", "encoder_probe"])
def test_the_training_text_chooses_the_encoder_for_good(name, loaded_encoders):
    model, _ = fitted(name, texts_as_table(OTHERS["chinese"]), "model.text_encoder=auto")
    twin = type(model)(**model.hparams)
    twin.load_state_dict(model.state_dict())
    twin.check_state()
    assert twin.predict(ENGLISH)["probability"].notna().all()
    assert set(loaded_encoders) == {encoders.MULTILINGUAL}

    other = torch.tensor(list(json.dumps("someone/else").encode()), dtype=torch.uint8)
    twin.load_state_dict(model.state_dict() | {"chosen_encoder": other})
    with pytest.raises(ValueError, match="chosen_encoder"):
        twin.check_state()


def test_the_probe_is_logistic_regression_on_standardised_layers(loaded_encoders):
    settings = "model.text_encoder=any", "model.layers=last", "model.inverse_penalty=0.5"
    model, data = fitted("encoder_probe", table(30), *settings)
    train, test = data.parts["train"], data.parts["test"]
    known, new = (
        sentences.sentence_vectors(part.first(1).texts, "any", model.device)[:, 1]
        for part in (train, test)
    )
    scaler = StandardScaler().fit(known)
    regression = LogisticRegression(C=0.5, class_weight="balanced")
    regression.fit(scaler.transform(known), train.labels)
    expected = regression.decision_function(scaler.transform(new))
    assert model.scores(test) == pytest.approx(expected, abs=0.01)


def test_the_probe_chooses_the_layers_that_hold_the_label(monkeypatch):
    def vectors(texts, *_):
        found = np.random.default_rng(len(texts)).normal(size=(len(texts), 2, 20))
        found[:, 1, 0] += [2 * ("hoax" in text) for text in texts]
        return found

    monkeypatch.setattr("socialml.rumor.models.encoder_probe.sentence_vectors", vectors)
    model, _ = fitted("encoder_probe", table(100, 1), "model.text_encoder=any")
    assert model.chosen_settings()["layers"] == "last"


def test_held_out_scores_equal_real_refits():
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(12, 3)), 1 + random.random(12)
    targets = experts.targets_of(np.arange(12) % 3)
    groups = np.array([0, 0, 1, 2, 2, 2, 2, 3, 4, 0, 5, 5])
    found = experts.Regression.fit(points @ points.T, targets, 0.7 / weights).held_out(groups)
    for held in groups == np.arange(6)[:, None]:
        ridge = KernelRidge(alpha=0.7).fit(points[~held], targets[~held], weights[~held])
        assert found[held] == pytest.approx(ridge.predict(points[held]))


def test_the_views_shares_are_the_likeliest():
    random = np.random.default_rng(0)
    views = random.normal(size=(2, 60, 4))
    kernels, weights = views @ views.transpose(0, 2, 1), 1 + random.random(60)
    targets = views[0] @ random.normal(size=(4, 2)) + views[1, :, :2]
    targets += random.normal(size=(60, 2))

    def surprise(logs):
        *shares, noise = np.exp(logs)
        covariance = np.tensordot(shares, kernels, 1) + np.diag(noise / weights)
        return -multivariate_normal(cov=covariance).logpdf(targets.T).sum()

    expected = np.exp(minimize(surprise, np.zeros(3)).x)
    assert experts.variance_shares(kernels, targets, weights) == pytest.approx(expected, rel=0.01)


def test_the_blend_is_logistic_regression_without_negative_weights():
    random = np.random.default_rng(0)
    labels = np.arange(200) % 2
    scores = random.normal(size=(200, 2)) + np.outer(labels, [1, -1])
    scores /= scores.std(axis=0)
    expected = LogisticRegression(tol=1e-8).fit(scores[:, :1], labels)
    *weights, other, rumor = experts.fit_blend(scores.T[:, :, None] * [0, 1], labels, 1.0)
    assert weights == pytest.approx([expected.coef_[0, 0], 0], abs=1e-3)
    assert rumor - other == pytest.approx(expected.intercept_[0], abs=1e-3)


def test_the_gate_tells_a_known_event_from_a_new_one():
    posts = table(80, 1)
    places = ["sydney cafe", "ottawa hill", "paris office", "alps"]
    place = posts["event"].map({f"event{n}": name for n, name in enumerate(places)})
    posts["text"] = place + " " + posts["text"].str.split().str[0]
    model, data = fitted("rumor_stack", posts, "data.split=event")

    def specialists_share(claims):
        return model._gate(model._heard(model.views(claims)))

    assert specialists_share(data.parts["train"]).min() > 0.9
    assert specialists_share(data.parts["test"]).max() < 0.1


def crowds(claims=90, posts=6):
    """Three classes that only their users tell apart."""
    random = np.random.default_rng(0)
    claim = np.repeat(np.arange(claims), posts)
    return pd.DataFrame(
        {
            "claim": claim,
            "text": [f"word{n}" for n in random.integers(0, 20, len(claim))],
            "user": [f"user{number % 3}-{random.integers(40)}" for number in claim],
            "label": np.take(["calm", "satire", "spam"], claim % 3),
        }
    )


def test_the_audience_tells_any_number_of_classes_apart():
    model, data = fitted("rumor_stack", crowds())
    test = data.parts["test"]
    assert (model.probabilities(test).argmax(axis=1) == test.labels).all()

    without_users = model.predict(["word1 word2"], explain=True).iloc[0]
    assert {each["word"] for each in without_users["words"]} == {"word1", "word2"}
    assert {each["label"] for each in without_users["nearest"]} <= {"calm", "satire", "spam"}


def test_audiences_are_compared_by_their_overlaps_with_each_training_claim():
    claims = claims_of(crowds(12, 12))
    users = claims.posts["user"].groupby(claims.owners).agg(set)
    known = users[:9]
    seen = set().union(*known)
    overlaps = np.array(
        [[len(a & b) / (len(a & seen) * len(b)) ** 0.5 for b in known] for a in users]
    )
    np.fill_diagonal(overlaps, 0)
    profiles = normalize(overlaps - overlaps[:9].mean(axis=0))

    audience, own = Audience.fit(claims.select(np.arange(9)))
    new = normalize(audience(claims.select(np.arange(9, 12))))
    assert new @ own.T == pytest.approx(profiles[9:] @ profiles[:9].T, abs=1e-5)


def test_an_explanation_names_the_nearest_claims_and_the_deciding_word():
    model, data = fitted("rumor_stack", table(40, 1))
    train = data.parts["train"]
    name, text = train.ids[train.labels == 1][0], train.texts[train.labels.argmax()]
    explained = model.predict([text], explain=True).iloc[0]

    assert explained["nearest"][0] == {
        "claim": name,
        "label": "rumor",
        "similarity": 1.0,
        "text": text,
    }
    assert [each["label"] for each in explained["nearest"]] == ["rumor"] * 3
    both = logit(model.predict([text, text.replace("hoax", "")])["probability"])
    assert explained["words"][0] == {
        "word": "hoax",
        "weight": pytest.approx(both[0] - both[1], abs=1e-3),
    }
    assert explained["words"][0]["weight"] > 0


def test_a_sample_of_the_claims_keeps_the_rare_class():
    posts = table(100, 1)
    posts = posts[(posts["label"] == "non-rumor") | (posts.index < 20)]
    model, data = fitted("rumor_stack", posts, "model.max_claims=20", "data.split=time")
    rumors = data.parts["train"].labels.sum()
    assert np.bincount(model.kept_array("known_labels")).tolist() == [20 - rumors, rumors]


def test_a_kernel_that_rounding_left_indefinite_is_still_inverted():
    half = np.random.default_rng(0).normal(size=(60, 60))
    kernel = half + half.T + 8 * np.eye(60)
    fit = experts.Regression.fit(kernel.copy(), np.ones((60, 2)), np.zeros(60))
    assert np.linalg.eigvalsh(kernel)[0] < 0
    np.testing.assert_allclose(fit.inverse @ kernel, np.eye(60), atol=1e-9)
