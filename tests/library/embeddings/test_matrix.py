import numpy as np
import pytest

from library.changes import segments
from library.embeddings.matrix import BLOCK_ROW_COUNT, MATRIX_ARTIFACT, QuantizedMatrix, quantize_rows
from library.embeddings.text_model import encode_texts
from tests.helpers import make_resource
from tests.library.embeddings.refresh import refresh_matrix


def test_quantization_preserves_cosines_at_quarter_size():
    matrix = np.random.default_rng(0).normal(size=(3 * BLOCK_ROW_COUNT + 1, 384)).astype(np.float32)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    quantized_matrix = QuantizedMatrix([quantize_rows(np.arange(len(matrix)), matrix)])
    assert quantized_matrix.segments[0]["quantized"].nbytes * 4 == matrix.nbytes
    assert quantized_matrix.multiply_rows(slice(None), matrix[5:7].T) == pytest.approx(
        matrix @ matrix[5:7].T, abs=0.003
    )
    assert quantized_matrix[[7, -1]] == pytest.approx(matrix[[7, -1]], abs=0.002)


def test_deleted_matrix_is_rebuilt_without_encoding(encoded_texts):
    make_resource()
    refresh_matrix()
    MATRIX_ARTIFACT.base.delete()
    assert len(refresh_matrix()[0]) == len(encoded_texts) == 1


def test_small_changes_are_published_at_once_without_rewriting_the_base(text_model, monkeypatch):
    monkeypatch.setattr(segments, "MAX_DELTA_FRACTION", 0.9)
    renamed, deleted, *others = (make_resource(title) for title in ("Alchemy", "Botany", "Law", "Optics", "Wine"))
    base = refresh_matrix()[1].segments[0]
    renamed.title = "Chemistry"
    renamed.save()
    deleted.delete()
    refresh_matrix()
    added = make_resource("Music")
    resource_ids, matrix = refresh_matrix()
    assert matrix.segments[0] is base
    assert resource_ids.tolist() == [resource.pk for resource in (renamed, *others, added)]
    expected = encode_texts(["Chemistry", "Law", "Optics", "Wine", "Music"])
    assert matrix[:] == pytest.approx(expected, abs=0.003)
    assert matrix.multiply_rows(slice(None), expected.T) == pytest.approx(expected @ expected.T, abs=0.003)
    assert matrix.count_sign_differences(expected[0]).argmin() == 0
