//! Sums a million numbers with subgroup operations and one atomic.

use gpu_api::{Device, ShaderModule};

const SHADER: &str = "
    @group(0) @binding(0) var<storage> numbers: array<u32>;
    @group(0) @binding(1) var<storage, read_write> total: atomic<u32>;

    @compute @workgroup_size(64)
    fn sum(@builtin(global_invocation_id) id: vec3u, @builtin(subgroup_invocation_id) lane: u32) {
        let part = subgroupAdd(numbers[id.x]);
        if lane == 0 { atomicAdd(&total, part); }
    }";

fn main() -> gpu_api::Result<()> {
    let device = Device::new()?;
    let pipeline = device.create_compute_pipeline(&ShaderModule::from_wgsl(SHADER)?.compute("sum")?)?;
    let numbers: Vec<u32> = (0..1 << 20).map(|i| i % 100).collect();
    let total = device.create_buffer(4)?;
    let set = device.descriptor_set().buffer(0, &device.create_buffer_from(&numbers)?).buffer(1, &total).build()?;

    let mut recorder = device.record();
    recorder.bind_set(0, &set)?;
    recorder.dispatch(&pipeline, [numbers.len() as u32 / 64, 1, 1])?;
    device.submit(&recorder.finish()?)?;

    let sum = total.read::<u32>()?[0];
    assert_eq!(sum, numbers.iter().sum());
    println!("the sum is {sum}");
    Ok(())
}
