"""`mlpjet train`: its options, and which of them go with tables and which with images."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from mlpjet.cli import options
from mlpjet.cli.options import IMAGES, TABLES, column_option, refuse
from mlpjet.cli.outputs import check_output


class Architecture(StrEnum):
    mlp = "mlp"
    cnn = "cnn"


def train(
    data: Annotated[
        str,
        options.data_argument(
            "A table (CSV, TSV, xlsx, Parquet, JSON Lines; - is standard input), a folder of pictures for"
            " each class, a folder of IDX files, an .npz file, mnist or fashion-mnist."
        ),
    ],
    output: Annotated[str, options.output_option("MODEL", "The model file to write.")],
    task: options.GivenTask = None,
    quality: options.GivenQuality = options.Quality.default,
    time_limit: Annotated[
        float | None,
        Option(metavar="SECONDS", callback=options.positive_seconds, help="The time to train for, at most."),
    ] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    checkpoint: Annotated[
        str | None,
        Option(metavar="FOLDER", help="Keep the work done here, so that the same command resumes it."),
    ] = None,
    target: Annotated[
        options.Columns, column_option("--target", "The column to predict. Repeatable.")
    ] = None,
    types: options.Types = None,
    ignore: options.Ignore = None,
    weight: Annotated[str | None, column_option("--weight", "How much each row counts.")] = None,
    balanced: Annotated[
        bool, Option("--balanced", help="Give each class the same total weight.", rich_help_panel=TABLES)
    ] = False,
    group: options.Group = None,
    time_order: Annotated[
        str | None, column_option("--time-order", "Validate on the latest rows by this column.")
    ] = None,
    scheduler: Annotated[
        str | None,
        Option(
            metavar="ADDRESS", help="Train on the Dask cluster of this scheduler.", rich_help_panel=TABLES
        ),
    ] = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    architecture: Annotated[
        Architecture | None, Option(help="By default, mlp.", rich_help_panel=IMAGES)
    ] = None,
    hidden: Annotated[
        str | None,
        Option(metavar="SIZES", help="The hidden layers, such as 256,128.", rich_help_panel=IMAGES),
    ] = None,
    epochs: Annotated[
        int | None, Option(min=1, metavar="N", help="Passes over the images.", rich_help_panel=IMAGES)
    ] = None,
    size: Annotated[
        int | None,
        Option(min=1, metavar="PIXELS", help="The long side to bring images to.", rich_help_panel=IMAGES),
    ] = None,
    no_augment: Annotated[
        bool, Option("--no-augment", help="Never shift, turn or flip the images.", rich_help_panel=IMAGES)
    ] = False,
) -> None:
    """Learn from a table or from images, and save the model."""
    check_output(output, [data])
    if checkpoint is not None and Path(checkpoint).resolve() == Path(output).resolve():
        raise ValueError(f"--checkpoint and --output need a name each, but both are {output}.")
    from mlpjet.files.image_sets import holds_images

    settings: dict[str, object] = {
        "quality": quality.value,
        "time_limit": time_limit,
        "random_state": seed,
        "n_threads": threads,
    }
    for_tables: dict[str, object] = {
        "--target": target,
        "--type": types,
        "--ignore": ignore,
        "--weight": weight,
    }
    for_tables |= {"--balanced": balanced, "--group": group, "--time-order": time_order}
    for_tables |= {"--encoding": encoding, "--sheet": sheet, "--scheduler": scheduler}
    for_images: dict[str, object] = {
        "--architecture": architecture,
        "--hidden": hidden,
        "--epochs": epochs,
        "--size": size,
    }
    for_images |= {"--no-augment": no_augment}
    is_table = data == "-" or Path(data).is_file()
    # An empty folder or a misspelt name could be either kind; the options then say which was meant.
    if holds_images(data) or not (is_table or any(for_tables.values()) or _has_parquet(data)):
        from mlpjet.cli.train_images import train_on_images

        refuse(for_tables, f"to the images in {data}")
        settings |= {"architecture": str(architecture or "mlp"), "hidden_layer_sizes": _sizes(hidden)}
        settings |= {"epochs": epochs, "size": size, "augment": False if no_augment else "auto"}
        train_on_images(data, output, task and task.value, settings, checkpoint)
        return
    from mlpjet.cli.scheduler import on_cluster
    from mlpjet.cli.table_data import Roles, parts_from, table_from
    from mlpjet.cli.train_tables import train_on_table
    from mlpjet.columns import as_table

    refuse(for_images, "to a table, whose networks are sized for it. Use --quality or --time-limit")
    if group is not None:
        refuse({"--time-order": time_order}, "together with --group: validation goes by one or the other")
    parts = parts_from(data, encoding, sheet)
    table = as_table(next(iter(parts)).clear()) if parts else table_from(data, encoding, sheet)
    roles = Roles.named(table, target, weight, group, time_order, types, ignore)
    with on_cluster(scheduler):
        train_on_table(parts or table, roles, output, task and task.value, balanced, settings, checkpoint)


def _has_parquet(folder: str) -> bool:
    return any(Path(folder).rglob("*.parquet"))


def _sizes(hidden: str | None) -> tuple[int, ...] | None:
    if hidden is None:
        return None
    sizes = hidden.strip("()[] ").replace(",", " ").split()
    if not sizes or not all(size.isdecimal() and int(size) for size in sizes):
        raise ValueError(f"--hidden takes whole numbers above 0, such as 256,128, not {hidden!r}.")
    return tuple(map(int, sizes))
