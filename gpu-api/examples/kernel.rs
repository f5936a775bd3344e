//! Runs an OpenCL C kernel, `kernel.cl`, which clang has compiled to SPIR-V.

use gpu_api::{Argument, Device, NdRange, ShaderModule};

const COUNT: u64 = 1024;
const GROUP: u32 = 256;

fn main() -> gpu_api::Result<()> {
    let device = Device::new()?;
    let program = device.create_kernel_program(&ShaderModule::from_spirv(include_bytes!("kernel.spv"))?)?;
    let vectors = device.create_buffer_from(&[[3f32, 4.0]; COUNT as usize])?;
    let sums = device.create_buffer(4 * COUNT / u64::from(GROUP))?;

    let mut recorder = device.record();
    let arguments =
        [Argument::buffer(&sums), Argument::buffer(&vectors), Argument::value(0.5f32), Argument::local(4 * GROUP)];
    recorder.dispatch_kernel(
        &program.kernel("sum_lengths")?,
        &NdRange::new([COUNT]).local_size([GROUP]),
        &arguments,
    )?;
    device.submit(&recorder.finish()?)?;

    let sums = sums.read::<f32>()?;
    assert_eq!(sums, [640.0; 4]);
    println!("the sums are {sums:?}");
    Ok(())
}
