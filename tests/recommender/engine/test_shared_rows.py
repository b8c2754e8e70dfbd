import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from recommender.engine.shared_rows import SharedRows

MATRICES = arrays(np.uint8, st.tuples(st.integers(0, 12), st.just(3)), elements=st.integers(0, 2))


@given(MATRICES)
def test_each_distinct_row_is_stored_once_and_every_row_is_restored(matrix):
    rows = SharedRows.from_matrix(matrix)
    assert rows[:].tolist() == matrix.tolist()
    assert len(rows.table) == len(set(map(tuple, matrix.tolist())))
    assert rows.compute_values(lambda table: table.sum(axis=1)).tolist() == matrix.sum(axis=1).tolist()


def test_replaced_row_does_not_change_the_rows_that_were_equal_to_it():
    rows = SharedRows.from_matrix(np.array([[1, 0], [1, 0]]))
    updated_rows = rows.replace_rows(np.array([0, 2]), SharedRows.from_matrix(np.array([[2, 2], [0, 3]])))
    assert updated_rows[:].tolist() == [[2, 2], [1, 0], [0, 3]]
