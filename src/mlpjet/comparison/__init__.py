"""Ranking mlpjet against the classical methods on the user's own table."""

DEFAULT_TIME_LIMIT = 4.0  # seconds for one method on one fold
