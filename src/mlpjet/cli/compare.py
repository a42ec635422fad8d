"""`mlpjet compare`."""

from typing import Annotated

from typer import Option

import mlpjet
from mlpjet.cli import options
from mlpjet.cli.running import import_scikit_learn
from mlpjet.cli.terminal import say, say_json
from mlpjet.comparison import DEFAULT_TIME_LIMIT


def compare(
    data: Annotated[str, options.data_argument("A table; - is standard input.")],
    target: Annotated[str | None, options.column_option("--target", "The column to predict.")] = None,
    as_json: options.AsJson = False,
    task: options.GivenTask = None,
    folds: Annotated[
        int | None, Option(min=2, max=100, metavar="N", help="By default 5, or 3 for a large table.")
    ] = None,
    time_limit: Annotated[
        float,
        Option(metavar="SECONDS", callback=options.positive_seconds, help="For one method on one fold."),
    ] = DEFAULT_TIME_LIMIT,
    quality: options.GivenQuality = options.Quality.default,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    types: options.Types = None,
    ignore: options.Ignore = None,
    group: options.Group = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Is an MLP the right tool for this table? Rank it against the classical methods."""
    from mlpjet.cli.table_data import Roles, table_from
    from mlpjet.files.image_sets import holds_images

    if holds_images(data):
        raise ValueError(f"compare works on tables, but {data} holds images.")
    table = table_from(data, encoding, sheet)
    roles = Roles.named(table, None if target is None else [target], None, group, None, types, ignore)
    if len(roles.targets) > 1:
        raise ValueError(f"compare takes one target, but {target!r} names {len(roles.targets)}.")
    import_scikit_learn()
    ranking = mlpjet.compare(
        table,
        roles.targets[0],
        task=task and task.value,
        column_types=roles.types,
        groups=roles.group,
        folds=folds,
        time_limit=time_limit,
        quality=quality.value,
        n_threads=threads,
        random_state=seed,
        verbose=True,
    )
    if as_json:
        say_json(ranking)
    else:
        say(str(ranking))
