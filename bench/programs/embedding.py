"""ONNX Runtime's WebGPU provider, which is Dawn, embeds 128 tokens with all-MiniLM-L6-v2."""

import time

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

import timing

onnxruntime.disable_telemetry_events()
model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
start = time.perf_counter()
session = onnxruntime.InferenceSession(model, providers=["WebGpuExecutionProvider"])
assert session.get_providers()[0] == "WebGpuExecutionProvider"
ids = np.random.default_rng(0).integers(1000, 20000, (1, 128))
inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
timing.report(lambda: session.run(None, inputs)[0], start)
