//! OpenCL C and hand-written SPIR-V, run as kernels through the safe API.

mod against_pocl;
mod dispatch;
mod malformed;
mod maths;
mod modes;
mod opencl;
mod refusals;

use gpu_api::*;

/// Both widths of pointers, each as written and optimised.
const BUILDS: [&str; 4] = ["-target spir64 -O0", "-target spir64 -O2", "-target spir -O0", "-target spir -O2"];

fn module(source: &str, options: &str) -> ShaderModule {
    ShaderModule::from_spirv(&opencl::compile(source, options)).unwrap()
}

/// Calls `test` with the kernel `k` of each build of `source`, in OpenCL C 2.0.
fn each_build(source: &str, test: impl Fn(&Device, &Kernel)) {
    let device = Device::new().unwrap();
    for build in BUILDS {
        println!("{build}");
        let program = device.create_kernel_program(&module(source, &format!("{build} -cl-std=CL2.0"))).unwrap();
        test(&device, &program.kernel("k").unwrap());
    }
}

fn run(device: &Device, kernel: &Kernel, range: &NdRange, arguments: &[Argument]) -> Result<()> {
    let mut recorder = device.record();
    recorder.dispatch_kernel(kernel, range, arguments)?;
    device.submit(&recorder.finish()?)?.wait()
}

/// What a kernel leaves in its first argument, which starts as `count` zeros.
fn results<T: bytemuck::Pod>(
    device: &Device,
    kernel: &Kernel,
    range: &NdRange,
    count: usize,
    others: &[Argument],
) -> Result<Vec<T>> {
    let out = device.create_buffer((count * size_of::<T>()) as u64)?;
    run(device, kernel, range, &[&[Argument::buffer(&out)], others].concat())?;
    out.read()
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}
