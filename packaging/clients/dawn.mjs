// A program that uses Dawn and knows nothing of tilepipe.
import assert from "node:assert/strict";
import { create } from "webgpu";

const STORAGE_AND_SOURCE = 0x84;
const READ_AND_TARGET = 0x09;
const MAP_READ = 1;
const code = `@group(0) @binding(0) var<storage, read_write> squares: array<u32>;
  @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) { squares[id.x] = id.x * id.x; }`;

const gpu = create([]);
const adapter = await gpu.requestAdapter();
assert(adapter !== null);
assert.equal(adapter.info.device, "tilepipe");
const device = await adapter.requestDevice();
const pipeline = device.createComputePipeline({ layout: "auto", compute: { module: device.createShaderModule({ code }) } });
const buffer = device.createBuffer({ size: 16, usage: STORAGE_AND_SOURCE });
const result = device.createBuffer({ size: 16, usage: READ_AND_TARGET });

const encoder = device.createCommandEncoder();
const pass = encoder.beginComputePass();
pass.setPipeline(pipeline);
const entries = [{ binding: 0, resource: { buffer } }];
pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
pass.dispatchWorkgroups(1);
pass.end();
encoder.copyBufferToBuffer(buffer, 0, result, 0, 16);
device.queue.submit([encoder.finish()]);
await result.mapAsync(MAP_READ);
assert.deepEqual([...new Uint32Array(result.getMappedRange())], [0, 1, 4, 9]);
// Dawn keeps Node running, and has to outlive its objects.
process.exit(gpu ? 0 : 1);
