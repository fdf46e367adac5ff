import dataclasses
import json
import os
import pickle
import stat
import subprocess
import urllib.request
import xml.etree.ElementTree as ET

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import eigenpair

CLUB = nx.karate_club_graph()
SIDES = {node: int(club == "Officer") for node, club in CLUB.nodes(data="club")}


@pytest.fixture(scope="module")
def model():
    return eigenpair.embed(CLUB, k=4, teleport=0)


def assert_fields_are_keys(result, *others):
    """The program must have each key that a result declares, but for those that it leaves out or Python adds."""
    declared = {field.name for field in dataclasses.fields(result)} - {"json", "summary", *others}
    assert declared <= result.json.keys()


def test_eigenvalues_are_those_of_the_graph(model):
    exact = 1 - np.linalg.eigvalsh(nx.normalized_laplacian_matrix(CLUB).toarray())[:4]
    assert np.allclose(model.info.eigenvalues, exact, atol=1e-5)
    assert repr(model).startswith("34 items in 78 pairs")
    assert_fields_are_keys(model.info, "for_apply", "training", "noise", "features", "tags")


def test_a_saved_model_serves_the_command_line_and_loses_no_other_file(model, program, tmp_path):
    model.save("club.model")
    listed = json.loads(subprocess.check_output([program, "similar", "club.model", "0", "--json"]))["similar"][0]
    assert [int(neighbor["id"]) for neighbor in listed["neighbors"]] == model.similar(0)["neighbor"].tolist()
    pd.testing.assert_frame_equal(eigenpair.load("club.model").vectors(), model.vectors())
    model.export("club.csv")
    with pytest.raises(ValueError, match="would lose it"):
        model.save("club.csv")
    assert len(pd.read_csv("club.csv")) == 34
    with pytest.raises(ValueError, match="club.csv"):
        eigenpair.load("club.csv")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_private_data_gives_a_private_model(tmp_path):
    (tmp_path / "pairs.csv").write_text("a,b\nb,c\n")
    (tmp_path / "pairs.csv").chmod(0o600)
    pickle.loads(pickle.dumps(eigenpair.embed("pairs.csv"))).save("m")
    assert stat.S_IMODE(os.stat("m").st_mode) == 0o600


def test_probe_then_apply(model):
    result = model.probe({0: 0, 1: 0, 32: 1, 33: 1}, test={n: SIDES[n] for n in range(2, 32)}, positive=1)
    assert (
        result.accuracy
        == (result.predictions["label"] == pd.Series(SIDES)[result.predictions.index])[list(range(2, 32))].mean()
    )
    assert result.accuracy > 0.9 and result.per_class["class"].tolist() == [0, 1]
    assert result.predictions["score"].is_monotonic_decreasing
    assert_fields_are_keys(result, "predictions", "model", "guarantee", "suspects")

    new = result.model.apply([(50, 33), (51, 0), (52, 53)], probabilities=True)
    assert new.predictions["label"].to_dict() == {50: 1, 51: 0} and new.unplaced == [52, 53]
    assert np.allclose(new.probabilities.max(axis=1), new.predictions["confidence"])
    assert new.probabilities.idxmax(axis=1).tolist() == [1, 0]
    assert model.apply([(50, 33)]).predictions is None
    with pytest.raises(eigenpair.NothingKnownError):
        model.apply([(52, 53)])


def test_several_labels_are_lists(model):
    result = model.probe({n: [side, 9] if n % 7 else [side] for n, side in SIDES.items()}, multi_label=True)
    assert sorted(result.predictions["label"][1]) == [0, 9]
    assert 1 in result.model.apply([(50, 33)]).predictions["label"][50]


def test_a_certificate_from_labels_and_from_answers(model):
    certificate = model.certify(SIDES)
    crossing = nx.cut_size(CLUB, [n for n in CLUB if SIDES[n]], weight="weight") / CLUB.size("weight")
    assert certificate.certified and certificate.leakage == pytest.approx(crossing)
    assert certificate.error <= certificate.bound and sorted(certificate.classes["class"]) == [0, 1]
    assert "<svg" in certificate.html and "&lt;svg" in certificate._repr_html_()
    assert_fields_are_keys(certificate, "html")

    questions = model.ask(300)
    questions["answer"] = questions["first"].map(SIDES) == questions["second"].map(SIDES)
    answered = model.certify(answers=questions)
    assert answered.evidence == "answers" and answered.leakage == pytest.approx(1 - questions["answer"].mean())


def test_clusters_and_the_map(model):
    parts = model.cluster(2)
    assert parts.labels.index.tolist() == list(CLUB) and abs(parts.labels.corr(pd.Series(SIDES))) > 0.85
    assert all(parts.labels[row.examples].eq(row.Index).all() for row in parts.clusters.itertuples())
    assert parts.model.apply([(50, 33)]).predictions["label"].to_dict() == {50: parts.labels[33]}
    assert_fields_are_keys(parts, "labels", "_learn")
    places = model.map()
    assert np.linalg.norm(places.loc[5] - places.loc[6]) < np.linalg.norm(places.loc[5] - places.loc[33])


def test_a_model_draws_itself_and_escapes_what_it_shows(model):
    assert len(ET.fromstring(model._repr_html_()).findall("svg")) == 2
    small = eigenpair.embed(["<b>bold</b> move", "bold move", "secret"], k=2).for_apply()
    assert ET.fromstring(small._repr_html_()).find("pre").text == repr(small)
    assert b"secret" not in pickle.dumps(small)


def test_audit_and_sweep(model):
    best = eigenpair.audit(model.vectors(), CLUB, SIDES, teleport=0)
    assert abs(best.excess_loss) < 1e-5 and best.certificate.certified and best.probe.accuracy > 0.9
    assert eigenpair.audit(model, CLUB, teleport=0).loss == pytest.approx(best.loss)
    assert_fields_are_keys(best)
    signal, *noise = np.random.default_rng(0).standard_normal((3, 4000, 3))
    views = eigenpair.audit(views=(signal + noise[0], signal + noise[1]))
    assert np.allclose(views.ritz_values[1:3], 0.5, atol=0.06)

    compared = eigenpair.sweep(CLUB, [SIDES[node] for node in CLUB])
    assert compared.recommended["score"] in compared.settings["score"].tolist() and compared.test_size == 34
    assert "--" not in repr(compared) and "<svg" in compared.html
    assert_fields_are_keys(compared, "html", "noise_levels")


def test_a_trained_encoder_takes_arrays_of_images():
    images = np.random.default_rng(0).integers(0, 256, (24, 8, 8), np.uint8)
    model = eigenpair.train(images, epochs=1, k=4)
    vectors = model.vectors(layer="head")
    assert vectors.shape == (24, 4) and vectors.index.tolist() == list(range(24))
    assert np.allclose(model.apply(images[::-1], layer="head").vectors, vectors[::-1], atol=1e-2)
    assert eigenpair.audit(views=model).items == 24


def test_labelling_up_to_a_guarantee():
    X, blob = make_blobs(700, centers=[[0, 0], [3.5, 0]], random_state=0)
    truth = pd.Series(blob, np.arange(700) * 3)
    model = eigenpair.embed(pd.DataFrame(X, truth.index), "table", k=8)
    labels = model.suggest()
    labels["label"] = truth
    check = model.suggest(labels, 300, random=True)
    assert len(labels) == 20 and check.index.intersection(labels.index).empty
    check["label"] = truth
    result = model.probe(labels, test=check, max_error=0.04)
    accepted = result.predictions.query("accepted")["label"]
    assert result.guarantee.coverage > 0.5 and (accepted != truth[accepted.index]).mean() <= 0.04
    assert sorted(result.guarantee.classes["class"]) == [0, 1]
    assert_fields_are_keys(result.guarantee, "min_recall")

    new = result.model.apply(pd.DataFrame([[4.5, 0], [90, 90]], ["usual", "far"]))
    assert new.predictions["accepted"].to_dict() == {"usual": True, "far": False} and new.unfamiliar == ["far"]
    with pytest.raises(ValueError, match=str(check.index[0])):  # skipping the hard ones would void the promise
        model.probe(labels, test=check["label"].where(check.index != check.index[0]), max_error=0.04)


def test_features_place_items_that_have_no_pairs():
    features = pd.DataFrame({"side": SIDES | {40: 1}}) + np.random.default_rng(0).normal(0, 0.05, (35, 1))
    model = eigenpair.embed(CLUB, features=features, k=4).probe({0: 0, 1: 0, 32: 1, 33: 1})
    assert model.predictions.index.tolist() == [*CLUB, 40] and model.predictions["label"][40] == 1
    new = model.model.apply(features=pd.DataFrame({"side": [1.0, 0.0]}, [51, 50]))
    assert list(new.predictions["label"].items()) == [(51, 1), (50, 0)]


def test_recommendations():
    rows = [(user, f"{'ab'[user % 2]}{item}", item) for user in range(40) for item in range(5) if item != user % 5]
    model = eigenpair.embed(pd.DataFrame(rows, columns=["user", "item", "day"]), "groups", time="day")
    lacking = [(user, f"{'ab'[user % 2]}{user % 5}") for user in range(40)]
    assert list(model.recommend(n=1)[["id", "item"]].itertuples(index=False)) == lacking
    assert model.recommend(items=["a0", "a1"], only=["a4", "b4"])["item"].tolist()[0] == "a4"
    assert "b3" not in model.recommend(3, exclude="b3")["item"].tolist()
    scores = model.score_pairs([(3, "a3"), (3, "b3")])
    assert scores["first"].tolist() == [3, 3] and scores["score"].idxmax() == 1
    measured = model.test_recommendations(lacking, 1)
    assert measured.recall == pytest.approx(1) and measured.popularity_recall < 0.6
    assert_fields_are_keys(measured)


def test_a_refreshed_model_keeps_its_settings_and_its_axes(model):
    refreshed = eigenpair.embed(nx.compose(CLUB, nx.Graph([(0, 34)])), start_from=model)
    assert (refreshed.info.k, refreshed.info.teleport) == (4, 0)
    assert np.allclose(refreshed.vectors()[:34], model.vectors(), atol=0.1)
    assert model.tuned() is model.tuned() is model.tuned().tuned()


def test_the_server_answers_until_it_is_closed(model):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with model.serve() as server, direct.open(server.url + "v1/similar?id=0") as answer:
        nearest = json.load(answer)["similar"][0]["neighbors"][0]["id"]
    assert int(nearest) == model.similar(0)["neighbor"][0]
    with pytest.raises(OSError):
        direct.open(server.url + "healthz")
