from . import groups, notices, people, subscriptions, tokens

__all__ = ["groups", "notices", "people", "subscriptions", "tokens"]
