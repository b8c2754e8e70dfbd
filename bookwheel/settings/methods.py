"""Algorithm selection. `bookwheel evaluate` compares the alternatives on the library's feedback."""

from .environment import env, read_choice

RANKING = read_choice("BOOKWHEEL_RANKING", "linguistic")
PREDICTOR = read_choice("BOOKWHEEL_PREDICTOR", "knn-readers", "knn-resources", "svd", "nmf", "co-clustering")
NOISE = read_choice("BOOKWHEEL_NOISE", "fuzzy", "crisp", "none")

GROUP_STRATEGIES = env.list(
    "BOOKWHEEL_GROUP_STRATEGIES", default=["fair", "average", "most-pleasure", "multiplicative", "least-misery"]
)
"""The candidates of automatic strategy selection. The first is the default until the selector is trained."""

TEXT_MODEL = env.str(
    "BOOKWHEEL_TEXT_MODEL", default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
).strip()
"""A Hugging Face repository id or a local directory. An empty value disables text embeddings."""
