import datetime
import uuid

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import eigenpair

TRIANGLES = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3), (2, 3)]
TABLE = np.random.default_rng(0).integers(-200, 200, (40, 4)) / 8


def test_every_layout_and_float_type_gives_the_same_vectors():
    expected = eigenpair.embed(TABLE, k=3).vectors()
    assert expected.index.tolist() == list(range(40))
    for same in (
        np.asfortranarray(TABLE, np.float32),
        np.repeat(TABLE[::-1], 2, axis=1)[::-1, ::2],
        TABLE.astype(np.float16),
        TABLE.astype(np.longdouble),
        TABLE.astype(">f8"),
        TABLE.astype(object),
        TABLE.tolist(),
        scipy.sparse.lil_array(TABLE),
        pd.DataFrame(TABLE),
        pl.DataFrame(TABLE),
    ):
        pd.testing.assert_frame_equal(eigenpair.embed(same, "table", k=3).vectors(), expected)


@pytest.mark.parametrize(
    "names",
    [
        [7, -1, 2**62 + 1, 0, 12, 5],
        ["007", "7", "NA", "=1+1", '-a,"b"\n', " é"],
        [0.5, 1.0, 2.5, 1e-7, 4.0, 5.25],
        [(0, 0), (0, 1), (1, "a"), "text", 4, uuid.UUID(int=1)],
        list(pd.date_range("2024-01-01", periods=6, tz="Europe/Oslo")),
        [datetime.date(2024, 1, day) for day in range(1, 7)],
    ],
)
def test_ids_come_back_as_they_went_in(names):
    model = eigenpair.embed([(names[a], names[b]) for a, b in TRIANGLES], "pairs", k=2)
    nearest = model.similar(names[3:], 2)
    assert nearest["id"].tolist() == [name for name in names[3:] for _ in range(2)]
    assert set(nearest["neighbor"]) == set(names[3:])
    predictions = model.probe({names[0]: "a", names[5]: "b"}).predictions
    assert list(predictions["label"].items()) == list(zip(names, "aaabbb", strict=True))
    assert [type(name) for name in predictions.index] == [type(name) for name in names]


def test_ids_that_would_become_one_are_refused():
    with pytest.raises(ValueError, match="1 and '1' differ"):
        eigenpair.embed([(1, 2), ("1", 3), (2, 3)])
    with pytest.warns(eigenpair.EigenpairWarning, match="'a ' and 'a'"):
        assert eigenpair.embed([("a ", "b"), ("a", "c")]).vectors().index.tolist() == ["a ", "b", "c"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_each_side_keeps_its_own_type_through_a_file(frame):
    orders = frame({"item": ["1", "2", "2", "3", "1"], "note": [1, 2, 2, 3, 1], "user": [1, 1, 2, 2, 3]})
    eigenpair.embed(orders, "groups").probe({1: True, 2: False}, on="groups").model.save("shop.model")
    model = eigenpair.load("shop.model")
    assert model.vectors().index.tolist() == ["1", "2", "3"]
    assert model.vectors(on="groups").index.tolist() == [1, 2, 3]
    assert model.recommend(3, 1)[["id", "item", "because"]].to_numpy().tolist() == [[3, "2", ["1"]]]
    assert model.apply(frame({"user": [9], "item": ["3"]})).predictions["label"].to_dict() == {9: False}


def test_a_graph_and_a_matrix_keep_their_order_and_their_lone_nodes():
    graph = nx.Graph()
    graph.add_nodes_from([5, 6, 3, 1, 0, 2, 4])
    graph.add_edges_from(TRIANGLES, weight=2)
    graph = nx.relabel_nodes(graph, "n{}".format)
    for data, ids in (graph, list(graph)), (nx.to_scipy_sparse_array(graph), list(range(7))):
        with pytest.warns(eigenpair.EigenpairWarning, match="no e"):
            model = eigenpair.embed(data, k=2)
        vectors = model.vectors()
        assert vectors.index.tolist() == ids
        assert vectors["f1"].isna().tolist() == [False, True] + [False] * 5
        labels = model.probe(["right", None, None, None, "left", None, None]).predictions["label"]
        assert labels.fillna("").tolist() == ["right", "", "right", "left", "left", "left", "right"]
    assert model.info.total_weight == 28
    eigenpair.embed(graph).save("m")
    with pytest.raises(ValueError, match="does not keep the order"):
        eigenpair.load("m").probe([0, 1] * 3)


def test_messages_and_baskets_are_numbered_from_0_or_by_their_index():
    messages = ["win cash\nnow", "", "cash prize", "lunch at noon", "noon"]
    assert eigenpair.embed(messages).vectors()["f1"].isna().to_dict() == dict(enumerate([0, 1, 0, 0, 0]))
    assert eigenpair.embed(pd.Series(messages, list("vwxyz"))).similar("y", 1)["neighbor"].tolist() == ["z"]
    baskets = [[10, 11], [11], [12, 10, 11]]
    for data in baskets, pl.DataFrame({"items": baskets}), [set(basket) for basket in baskets]:
        model = eigenpair.embed(data, "baskets")
        assert model.vectors(on="groups").index.tolist() == [0, 1, 2]
        assert sorted(model.vectors().index) == [10, 11, 12]


def test_labels_follow_a_frames_rows_or_its_column_of_ids():
    side = np.arange(20) % 2
    frame = pd.DataFrame({"customer_id": np.arange(1, 21), "x": TABLE[:20, 0] + 500 * side, "churn": side == 1})
    model = eigenpair.embed(frame, "table", ignore="churn", neighbors=4)
    by_id = frame.set_index("customer_id")["churn"]
    for labels, reading in (
        (frame["churn"][:6], {}),
        (by_id[3:9], {}),
        (pl.Series(frame["churn"]), {}),
        (frame, {"columns": "churn"}),
    ):
        pd.testing.assert_series_equal(model.probe(labels, **reading).predictions["label"], by_id, check_names=False)
    with pytest.raises(ValueError, match="could hold the ids of the column 'customer_id', or the index"):
        model.probe(frame["churn"][3:9])
    with pytest.raises(ValueError, match="3 labels for 20 rows"):
        model.probe([0, 1, 0])

    model.save("m")
    loaded = eigenpair.load("m")
    for labels in by_id, frame["churn"].to_numpy():
        assert loaded.probe(labels).predictions["label"].to_dict() == by_id.to_dict()
    with pytest.raises(ValueError, match="could hold the ids of the column 'customer_id', or the index"):
        loaded.probe(frame["churn"])


def test_labels_without_ids_go_by_the_programs_order_where_the_input_has_none(tmp_path):
    (tmp_path / "messages.txt").write_text("win cash\ncash prize\nlunch today\nnoon lunch\n")
    predictions = eigenpair.embed("messages.txt", "text").probe(pd.Series(["a", None, None, "b"])).predictions
    assert predictions["label"].to_dict() == {"1": "a", "2": "a", "3": "b", "4": "b"}
    predictions = eigenpair.embed(TRIANGLES[::-1], k=2).probe(["1.0", *[None] * 4, "2.0"]).predictions
    assert predictions["label"].sort_index().tolist() == ["1.0"] * 3 + ["2.0"] * 3


def test_a_kind_in_doubt_is_named():
    with pytest.warns(eigenpair.EigenpairWarning, match='kind="pairs" or kind="table"'):
        assert eigenpair.embed(np.array(TRIANGLES)).info.kind == "pairs"
    assert eigenpair.embed([[1, 2, 0.5, 7], [1, 3, 0.2, 7]]).info.kind == "table"
    with pytest.warns(eigenpair.EigenpairWarning, match="missing cells: 1"):
        eigenpair.embed(np.ma.masked_equal([[1, 2, 3, 4], [5, 6, 7, 8], [1, 1, 1, 1]], 8))


def test_counts_from_groupby_are_weights():
    counts = pd.DataFrame({"u": [1, 1, 1, 2], "i": [10, 10, 20, 20]}).groupby(["u", "i"]).size()
    model = eigenpair.embed(counts, "groups")
    assert model.info.total_weight == 4 and model.vectors().index.tolist() == [10, 20]


def test_columns_are_named_by_their_labels():
    frame = pd.DataFrame([(9, *pair) for pair in TRIANGLES], columns=["a,b", 2, 1])
    assert eigenpair.embed(frame, columns=[2, 1]).info.items == 6
    assert eigenpair.embed(frame, ignore="a,b").info.items == 6
    with pytest.raises(ValueError, match="no column is called 3"):
        eigenpair.embed(TABLE, ignore=[3])


def test_a_path_is_read_as_the_command_reads_it(tmp_path):
    (tmp_path / "-pairs.csv").write_text("x;y\n01;2\n2;3\n")
    assert eigenpair.embed("-pairs.csv", header=True).vectors().index.tolist() == ["01", "2", "3"]
    assert eigenpair.embed(tmp_path / "-pairs.csv", header=False).info.items == 5


def test_a_position_is_not_guessed_where_an_id_names_another_thing():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 2)) + 9 * y[:, None]
    graph = nx.Graph((i, (i + step) % 40) for i in range(40) for step in (2, 6))  # its nodes are 0, 2, 6, 1, …
    for call in (
        lambda: eigenpair.embed(graph, features=X),
        lambda: eigenpair.train(X, pairs=graph),
        lambda: eigenpair.audit(X, graph),
    ):
        with pytest.raises(ValueError, match="has no ids, and the graph's nodes are not 0, 1, 2"):
            call()
    nodes = eigenpair.embed(graph, features=pd.DataFrame(X), k=2)
    with pytest.raises(ValueError, match="numbers in another order"):
        nodes.probe(y)
    assert nodes.probe(pd.Series(y), trust_labels=True).accuracy == 1

    shuffled = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y}).sample(frac=1, random_state=0)
    rows = shuffled[["a", "b"]]
    for data, labels in (rows.to_numpy(), shuffled["y"]), (rows, shuffled["y"].reset_index(drop=True)):
        model = eigenpair.embed(data, "table", k=2)
        with pytest.raises(ValueError, match="another index than the data"):
            model.probe(labels)
        assert model.probe(labels.to_numpy(), trust_labels=True).accuracy == 1
