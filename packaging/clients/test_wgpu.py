"""A suite that uses wgpu-py and knows nothing of tilepipe."""

import wgpu
from wgpu.utils.compute import compute_with_buffers

SQUARES = """
@group(0) @binding(0) var<storage, read_write> squares: array<u32>;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { squares[id.x] = id.x * id.x; }
"""


def test_the_only_vulkan_adapter_is_tilepipe() -> None:
    adapters = [adapter.info for adapter in wgpu.gpu.enumerate_adapters_sync()]
    assert [info["device"] for info in adapters if info["backend_type"] == "Vulkan"] == ["tilepipe"]


def test_a_shader_runs() -> None:
    assert compute_with_buffers({}, {0: (4, "I")}, SQUARES)[0].tolist() == [0, 1, 4, 9]
