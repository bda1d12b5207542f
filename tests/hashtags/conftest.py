import numpy as np
import pytest
from safetensors.numpy import save_file


@pytest.fixture(scope="session")
def tiny_resnet(tmp_path_factory):
    """A folder with a narrow ResNet of random weights, in timm's layout."""
    rng, weights = np.random.default_rng(0), {}

    def add(convolution, norm, inputs, outputs, side):
        weights[f"{convolution}.weight"] = rng.normal(0, (inputs * side**2) ** -0.5, (outputs, inputs, side, side))
        weights.update({f"{norm}.{part}": rng.uniform(0.5, 1.5, outputs) for part in ("weight", "running_var")})
        weights.update({f"{norm}.{part}": rng.normal(0, 0.1, outputs) for part in ("bias", "running_mean")})

    add("conv1", "bn1", 3, 4, 7)
    for block, inputs, outputs in (("layer1.0", 4, 4), ("layer2.0", 4, 16)):
        add(f"{block}.conv1", f"{block}.bn1", inputs, outputs, 3)
        add(f"{block}.conv2", f"{block}.bn2", outputs, outputs, 3)
    add("layer2.0.downsample.0", "layer2.0.downsample.1", 4, 16, 1)
    folder = tmp_path_factory.mktemp("resnet")
    save_file({name: values.astype(np.float32) for name, values in weights.items()}, folder / "model.safetensors")
    return folder
