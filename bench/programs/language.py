"""llama.cpp runs SmolLM2-135M in four bits: one `token` at a time, or a `prompt` of 16 in five of its layers."""

import json
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

HOME = Path(sys.prefix)
MODEL = HOME / "model.gguf"


def fetch(name: str) -> Path:
    return Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name))


def add_settings(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_context_length(8192)
    out.add_embedding_length(config["hidden_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(float(config["rope_theta"]))


def add_tokenizer(out: gguf.GGUFWriter) -> None:
    vocabulary = json.loads(fetch("vocab.json").read_text())
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(sorted(vocabulary, key=vocabulary.get))
    out.add_token_types([3 if i < 17 else 1 for i in range(len(vocabulary))])
    out.add_token_merges(fetch("merges.txt").read_text().splitlines()[1:])
    out.add_bos_token_id(1)
    out.add_eos_token_id(2)
    out.add_add_bos_token(False)


def add_weights(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    # NumPy has no bfloat16, so the safetensors file is read directly.
    raw = np.memmap(fetch("model.safetensors"), np.uint8, "r")
    data = 8 + struct.unpack("<Q", bytes(raw[:8]))[0]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, entry in json.loads(bytes(raw[8:data])).items():
        if name == "__metadata__":
            continue
        begin, end = entry["data_offsets"]
        halves = raw[data + begin : data + end].view(np.uint16)
        tensor = (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
        if count := heads.get(name.split(".")[-2]):
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.Q4_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        out.add_tensor(names.get_name(name, try_suffixes=(".weight",)), gguf.quantize(tensor, kind), raw_dtype=kind)


def convert(path: Path) -> None:
    config = json.loads(fetch("config.json").read_text())
    out = gguf.GGUFWriter(path, "llama")
    add_settings(out, config)
    add_tokenizer(out)
    add_weights(out, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if not MODEL.exists():
    packages = ["node-llama-cpp@3.21.1", "@node-llama-cpp/linux-x64-vulkan@3.21.1"]
    subprocess.run(["npm", "install", "--prefix", HOME, "--ignore-scripts", "--omit=optional", *packages], check=True)
    convert(HOME / "partial.gguf")
    (HOME / "partial.gguf").rename(MODEL)
script = shutil.copyfile(Path(__file__).with_suffix(".mjs"), HOME / "language.mjs")
sys.exit(subprocess.run(["node", script, MODEL, sys.argv[1]], check=False).returncode)
