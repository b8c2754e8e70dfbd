"""Fits one peer on TRAIN. Prints the duration of fitting and predicting, then its prediction for each row of TEST.

Usage: rate.py svd|svd-tuned|myfm TRAIN TEST
"""

import csv
import sys
from pathlib import Path

import myfm
import numpy as np
import surprise
from scipy import sparse
from timing import print_duration

TUNED_SVD_PARAMETERS = {"n_epochs": 40, "lr_all": 0.01, "reg_all": 0.08}


def predict_with_surprise(train: np.ndarray, test: np.ndarray, **parameters: float) -> list[float]:
    trainset = surprise.Dataset(surprise.Reader()).construct_trainset([(*row, None) for row in train.tolist()])
    model = surprise.SVD(random_state=0, **parameters).fit(trainset)
    return [model.predict(user, resource).est for user, resource, _ in test.tolist()]


def predict_with_myfm(train: np.ndarray, test: np.ndarray) -> list[float]:
    """Fit rank 10 for 200 sweeps, with the interaction matrix as side features of users and of resources."""
    shape = np.vstack([train, test]).max(axis=0)[:2] + 1
    interactions = sparse.csr_matrix((np.ones(len(train)), (train[:, 0], train[:, 1])), shape=shape)
    feature_matrices = [
        sparse.hstack(
            [sparse.eye(matrix.shape[0]), matrix.multiply(1 / np.sqrt(np.maximum(matrix.sum(axis=1), 1)))]
        ).tocsr()
        for matrix in (interactions, interactions.T.tocsr())
    ]

    def build_relation_blocks(rows: np.ndarray) -> list:
        return [myfm.RelationBlock(rows[:, column].tolist(), matrix) for column, matrix in enumerate(feature_matrices)]

    model = myfm.MyFMRegressor(rank=10, random_seed=0)
    model.fit(
        None,
        train[:, 2].astype(float),
        X_rel=build_relation_blocks(train),
        group_shapes=[*shape, *shape[::-1]],
        n_iter=200,
    )
    predictions = np.clip(model.predict(None, X_rel=build_relation_blocks(test)), 1, 5)
    return predictions.tolist()


def main(method: str, *paths: str) -> None:
    user_indices, resource_indices = dict[str, int](), dict[str, int]()
    train, test = (
        np.array(
            [
                [
                    user_indices.setdefault(row["user"], len(user_indices)),
                    resource_indices.setdefault(row["resource"], len(resource_indices)),
                    int(row["rating"]),
                ]
                for row in csv.DictReader(Path(path).read_text().splitlines())
            ]
        )
        for path in paths
    )
    svd_parameters = TUNED_SVD_PARAMETERS if method == "svd-tuned" else {}
    with print_duration():
        predictions = (
            predict_with_myfm(train, test) if method == "myfm" else predict_with_surprise(train, test, **svd_parameters)
        )
    print(*predictions, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
