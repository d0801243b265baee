"""The `transformer` kind: a fine-tuned Hugging Face encoder, after BanglaCoNER (arXiv 2303.09306, sections 4, 6.2).

Only this package imports ONNX Runtime and the Hugging Face libraries. They read the variables below as they are
imported, so the variables are set here, before any module of the package runs.
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Otherwise loading a model with only `pytorch_model.bin` asks a Hugging Face service to convert its repository.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
