"""`mlpjet export`."""

from typing import Annotated, Any

from mlpjet.cli.options import ModelPath, output_option
from mlpjet.cli.outputs import check_output
from mlpjet.cli.running import load_model
from mlpjet.cli.terminal import say, say_table


def export(
    model_path: ModelPath, output: Annotated[str, output_option("FILE", "The ONNX file to write.")]
) -> None:
    """Write a model as ONNX, to run it in other languages."""
    check_output(output, [model_path])
    graph = load_model(model_path).to_onnx(output).graph
    from onnx import TensorProto

    def described(role: str, value: Any) -> tuple[str, ...]:
        tensor = value.type.tensor_type
        shape = ", ".join(str(side.dim_value or side.dim_param or "?") for side in tensor.shape.dim)
        return role, value.name, TensorProto.DataType.Name(tensor.elem_type).lower(), f"({shape})"

    say(f"Wrote {output}")
    rows = [*(described("input", x) for x in graph.input), *(described("output", x) for x in graph.output)]
    say_table(("Role", "Name", "Type", "Shape"), rows)
