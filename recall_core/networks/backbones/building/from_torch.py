"""Turn a torch module into ONNX, which then runs without torch."""

import logging
import warnings

import torch


def to_onnx(network: torch.nn.Module, size: int) -> bytes:
    # The exporter's notes on its own internals are of no use to our users.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            (torch.zeros(2, 3, size, size),),
            input_names=["input"],
            output_names=["features"],
            dynamic_shapes=({0: "batch"},),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return bytes(program.model_proto.SerializeToString())
