"""Make a trained pipeline's ranker the one that the package ships, in half precision."""

from pathlib import Path

import safetensors.torch
import srsly
import typer

from spacy_connorm.models.ranker import SHIPPED
from spacy_connorm.util.storage import read_state


def main(pipeline: Path):
    [[shim]] = srsly.msgpack_loads(read_state(pipeline / "concept_normalizer")["ranker"])["shims"]
    weights = safetensors.torch.load(srsly.msgpack_loads(shim)["state"])
    SHIPPED.write_bytes(safetensors.torch.save({k: v.half() for k, v in weights.items()}))


if __name__ == "__main__":
    typer.run(main)
