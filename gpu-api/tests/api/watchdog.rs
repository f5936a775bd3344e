//! Shaders that never end, and long jobs that do.

use super::*;
use std::time::Duration;

const LOOPS: &str = "
    @group(0) @binding(0) var<storage, read> trips: u32;
    fn churn(seed: u32) -> u32 {
        var x = seed;
        for (var i = 0u; i != trips; i += 2) { x = (x ^ (x >> 7)) * 0x9e3779b1 + i; }
        return x;
    }
    @group(0) @binding(1) var<storage, read_write> result: u32;
    @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f { return vec4f(f32(churn(i))); }
    @fragment fn pixel(@builtin(position) at: vec4f) -> @location(0) vec4f { return vec4f(f32(churn(u32(at.x)) | 1)); }
    @compute @workgroup_size(1) fn group(@builtin(workgroup_id) id: vec3u) { result = churn(id.x) | 1; }";

/// Runs 512 batches of `entry`, with a loop that ends only if `trips` is even.
fn churn(backend: Backend, entry: &str, trips: u32) -> Result<()> {
    let device = Device::with_desc(&DeviceDesc::new().backend(backend).timeout(Duration::from_millis(100)))?;
    let (loops, result) = (ShaderModule::from_wgsl(LOOPS)?, device.create_buffer(4)?);
    let set = device.descriptor_set().buffer(0, &device.create_buffer_from(&[trips])?).buffer(1, &result).build()?;
    run(&device, |recorder| {
        recorder.bind_set(0, &set)?;
        let desc = match entry {
            "group" => return recorder.dispatch(&device.create_compute_pipeline(&loops.compute(entry)?)?, [512, 1, 1]),
            "corner" => GraphicsPipelineDesc::new(&loops.vertex(entry)?).fragment(&module().fragment("fill")?),
            _ => GraphicsPipelineDesc::new(&module().vertex("cover")?).fragment(&loops.fragment(entry)?),
        };
        recorder.render_pass(&onto(&device.create_image(&ImageDesc::new_2d(RGBA8, 64, 64))?), |pass| {
            pass.bind_pipeline(&device.create_graphics_pipeline(&desc)?)?;
            paint(pass, [1.0; 4], 0.5)?;
            pass.draw(0..if entry == "corner" { 4095 } else { 3 }, 0..1)
        })
    })?;
    device.wait_idle()
}

fn backends() -> [Backend; 2] {
    [Device::new().unwrap().backend(), Backend::Interpreter]
}

#[test]
fn an_endless_shader_loses_its_own_device_and_is_named() {
    for backend in backends() {
        for (stage, entry) in [("vertex", "corner"), ("fragment", "pixel"), ("compute", "group")] {
            let lost = churn(backend, entry, 1);
            assert!(matches!(lost, Err(Error::DeviceLost(_))), "{lost:?}");
            refused(lost, &format!("the {stage} shader {entry:?} of pipeline"));
            assert_eq!(churn(backend, entry, 2), Ok(()));
        }
    }
}

#[test]
fn a_long_job_of_short_batches_is_never_cut() {
    for backend in backends() {
        let trips = if backend == Backend::Jit { 800_000 } else { 1_000 };
        ["corner", "pixel", "group"].into_iter().for_each(|entry| assert_eq!(churn(backend, entry, trips), Ok(())));
    }
}

/// Runs one workgroup of `main`, in which `work` takes a small part of the limit and `trips` of them take far more.
fn share_out(backend: Backend, main: &str) -> Result<()> {
    let device = Device::with_desc(&DeviceDesc::new().backend(backend).timeout(Duration::from_millis(50)))?;
    let trips: u32 = if backend == Backend::Jit { 8_000 } else { 80 };
    let source = format!(
        "struct Queue {{ next: atomic<u32>, lock: atomic<u32>, trips: u32, zero: u32, result: u32 }}
        @group(0) @binding(0) var<storage, read_write> queue: Queue;
        var<workgroup> item: u32;
        fn work(seed: u32) {{
            var x = seed;
            for (var i = 0u; i < 4000 + queue.zero; i++) {{ x = (x ^ (x >> 7)) * 0x9e3779b1; }}
            queue.result = x;
        }}
        @compute @workgroup_size(16) fn main(@builtin(local_invocation_index) own: u32) {{ {main} }}"
    );
    let pipeline = device.create_compute_pipeline(&ShaderModule::from_wgsl(&source)?.compute("main")?)?;
    let set = device.descriptor_set().buffer(0, &device.create_buffer_from(&[0, 1, trips, 0, 0])?).build()?;
    run(&device, |recorder| {
        recorder.bind_set(0, &set)?;
        recorder.dispatch(&pipeline, [1, 1, 1])
    })?;
    device.wait_idle()
}

#[test]
fn a_workgroup_that_makes_progress_is_spared() {
    let each_claims = "loop { let i = atomicAdd(&queue.next, 1); if i >= 16 * queue.trips { break; } work(i); }";
    let first_claims = "loop {
        if own == 0 { item = atomicAdd(&queue.next, 1); }
        let i = workgroupUniformLoad(&item);
        if i == queue.trips { break; }
        work(i + own);
    }";
    let swaps = "loop {
        let i = atomicLoad(&queue.next);
        if i >= 2 * queue.trips { break; }
        if atomicCompareExchangeWeak(&queue.next, i, i + 1).exchanged { work(i + own); }
    }";
    let strides = "for (var i = own; i < 16 * queue.trips; i += 16) { work(i); workgroupBarrier(); }";
    for backend in backends() {
        for main in [each_claims, first_claims, swaps, strides] {
            assert_eq!(share_out(backend, main), Ok(()), "{main}");
        }
    }
}

#[test]
fn being_busy_is_no_progress() {
    let counts = "while queue.zero == 0 { queue.result = atomicAdd(&queue.next, 1); }";
    let waits = "while atomicExchange(&queue.lock, 1) == 1 { atomicAdd(&queue.next, 1); }";
    let polls = "while atomicAdd(&queue.next, queue.zero) == 0 {}";
    let repeats = "loop { for (var i = 0u; i < 3 + queue.zero; i++) { workgroupBarrier(); } }";
    let stands = "for (var i = 0u; i < 3; i += queue.zero) { workgroupBarrier(); }";
    for backend in backends() {
        for main in [counts, waits, polls, repeats, stands] {
            refused(share_out(backend, main), "with no progress");
        }
    }
}
