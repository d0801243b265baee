import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

from namkosh import NamkoshError
from namkosh.architectures.transformer import onnx_session
from namkosh.architectures.transformer.config import TransformerConfig
from namkosh.architectures.transformer.onnx_export import export_network, measure_activation_maxima
from namkosh.architectures.transformer.torch_module import TransformerNetwork
from namkosh.architectures.transformer.training import train_tagger

SIZES = {"vocab_size": 50, "hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
SHARED_WEIGHT_SETTINGS = {
    "albert": {"num_hidden_layers": 2, "embedding_size": 16},
    "deberta-v2": {
        "num_hidden_layers": 1,
        "relative_attention": True,
        "share_att_key": True,
        "pos_att_type": ["p2c", "c2p"],
        "position_buckets": 16,
    },
}


@pytest.mark.parametrize("model_type", SHARED_WEIGHT_SETTINGS)
def test_int8_export_with_shared_weights_runs_without_vnni(model_type, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setattr(onnx_session, "has_vnni", lambda: False)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **SIZES, **SHARED_WEIGHT_SETTINGS[model_type])
    network = TransformerNetwork(transformers.AutoModel.from_config(config), 5).eval().requires_grad_(False)
    input_ids = torch.randint(5, 50, (2, 9))
    session = export_network(network, measure_activation_maxima(network, lambda: network(input_ids)), 60)
    np.testing.assert_allclose(session.run_network(input_ids.numpy()), network(input_ids), atol=0.05)


def test_missing_onnx_runtime_is_reported_before_the_encoder_is_loaded(training_context, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(NamkoshError, match="onnxruntime") as error_info:
        train_tagger(training_context, TransformerConfig(encoder="no-such-encoder"))
    assert ("Python 3.14" in str(error_info.value)) == (sys.version_info >= (3, 15))


def test_telemetry_is_disabled_before_onnx_runtime_is_imported(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("import os\nprint(os.environ.get('ORT_DISABLE_TELEMETRY'))\nos._exit(0)\n")
    code = "from namkosh.architectures.transformer.onnx_session import OnnxSession; OnnxSession(b'')"
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    command = [sys.executable, "-u", "-c", code]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) == "1\n"
