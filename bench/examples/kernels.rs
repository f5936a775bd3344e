//! Times three OpenCL kernels on tilepipe and on PoCL, and checks both against `f64`.

#[path = "../../gpu-api/tests/kernels/opencl.rs"]
#[expect(dead_code, reason = "these kernels take no local memory")]
mod opencl;
#[path = "../src/statistics.rs"]
#[expect(dead_code, reason = "the ratios need no mean")]
mod statistics;

use anyhow::{Result, ensure};
use glam::{DVec3, Vec4};
use gpu_api::{Device, NdRange, ShaderModule};
use opencl::{Data, Pocl};
use std::time::{Duration, Instant};

const RUNS: usize = 15;
/// The error that is allowed, as a part of the largest result.
const TOLERANCE: f64 = 1e-4;

/// A dispatch whose first argument gets floats.
struct Case {
    name: &'static str,
    source: &'static str,
    size: Vec<u64>,
    local_size: Option<Vec<u32>>,
    arguments: Vec<Data>,
    expected: Vec<f64>,
}

/// Numbers from 0 to 1 that are spread evenly.
fn numbers(count: usize, seed: u32) -> Vec<f32> {
    (0..count as u32).map(|i| (crc32fast::hash(bytemuck::bytes_of(&[i, seed])) % 4096) as f32 / 4096.0).collect()
}

fn buffer(floats: &[f32]) -> Data {
    Data::Buffer(bytemuck::cast_slice(floats).into())
}

fn matmul() -> Case {
    const SIDE: usize = 512;
    let [left, right] = [1, 2].map(|seed| numbers(SIDE * SIDE, seed));
    let element =
        |at: usize| (0..SIDE).map(|k| f64::from(left[at / SIDE * SIDE + k] * right[k * SIDE + at % SIDE])).sum();
    Case {
        name: "matmul",
        source: include_str!("../kernels/matmul.cl"),
        size: vec![SIDE as u64; 2],
        local_size: Some(vec![16, 16]),
        arguments: vec![Data::Buffer(vec![0; SIDE * SIDE]), buffer(&left), buffer(&right), Data::Value(SIDE as u32)],
        expected: (0..SIDE * SIDE).map(element).collect(),
    }
}

fn nbody() -> Case {
    const COUNT: usize = 4096;
    let floats = numbers(4 * COUNT, 3);
    let bodies: Vec<_> = floats.chunks(4).map(|body| Vec4::from_slice(body).as_dvec4()).collect();
    let pull = |own: DVec3| {
        let ways = bodies.iter().map(|body| (body.truncate() - own, body.w));
        ways.map(|(way, mass)| way * mass / (way.length_squared() + 0.01).powf(1.5)).sum::<DVec3>()
    };
    Case {
        name: "nbody",
        source: include_str!("../kernels/nbody.cl"),
        size: vec![COUNT as u64],
        local_size: None,
        arguments: vec![Data::Buffer(vec![0; 4 * COUNT]), buffer(&floats), Data::Value(COUNT as u32)],
        expected: bodies.iter().flat_map(|body| pull(body.truncate()).extend(0.0).to_array()).collect(),
    }
}

fn stream() -> Case {
    const COUNT: usize = 1 << 22;
    let [left, right] = [4, 5].map(|seed| numbers(COUNT, seed));
    Case {
        name: "stream",
        source: include_str!("../kernels/stream.cl"),
        size: vec![COUNT as u64],
        local_size: None,
        arguments: vec![Data::Buffer(vec![0; COUNT]), buffer(&left), buffer(&right)],
        expected: left.iter().zip(&right).map(|(&a, &b)| 3.0 * f64::from(a) + f64::from(b)).collect(),
    }
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the result has a place.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The median milliseconds of a run, by the wall clock and of all threads. The first runs, which compile, do not move it.
fn time(run: impl Fn() -> Result<()>) -> Result<[f64; 2]> {
    let once = |_| {
        let (wall, cpu) = (Instant::now(), cpu_time());
        run().map(|()| [wall.elapsed(), cpu_time() - cpu].map(|time| time.as_secs_f64() * 1e3))
    };
    let times = (0..RUNS).map(once).collect::<Result<Vec<_>>>()?;
    Ok([0, 1].map(|clock| statistics::median(times.iter().map(|times| times[clock]).collect())))
}

impl Case {
    fn check(&self, runner: &str, words: &[u32]) -> Result<()> {
        let bound = TOLERANCE * self.expected.iter().fold(0.0, |most, x| x.abs().max(most));
        for (index, (&word, expected)) in words.iter().zip(&self.expected).enumerate() {
            let found = f64::from(f32::from_bits(word));
            ensure!(
                (found - expected).abs() <= bound,
                "{} on {runner}: result {index} is {found}, not {expected}",
                self.name
            );
        }
        Ok(())
    }

    fn on_tilepipe(&self) -> Result<[f64; 2]> {
        let (device, module) = (Device::new()?, opencl::compile(self.source, "-target spir64 -O2"));
        let kernel = device.create_kernel_program(&ShaderModule::from_spirv(&module)?)?.kernel(self.name)?;
        let (arguments, buffers): (Vec<_>, Vec<_>) = self.arguments.iter().map(|data| data.upload(&device)).unzip();
        let (range, mut recorder) = (NdRange::new(&self.size), device.record());
        recorder.dispatch_kernel(&kernel, &self.local_size.iter().fold(range, NdRange::local_size), &arguments)?;
        let commands = recorder.finish()?;
        let times = time(|| Ok(device.submit(&commands)?.wait()?))?;
        self.check("tilepipe", &buffers[0].as_ref().expect("the first argument is a buffer").read()?).map(|()| times)
    }

    fn on_pocl(&self) -> Result<[f64; 2]> {
        let program = Pocl::new(self.source);
        let kernel = program.kernel(self.name, &self.arguments);
        let times = time(|| {
            kernel.run(&self.size, self.local_size.as_deref());
            Ok(())
        })?;
        self.check("PoCL", &kernel.read(0)).map(|()| times)
    }
}

fn main() -> Result<()> {
    println!("{:8}{:>14}{:>10}{:>10}{:>22}", "kernel", "tilepipe, ms", "PoCL, ms", "speed-up", "the same in CPU time");
    for case in [matmul(), nbody(), stream()] {
        let ([ours, our_cpu], [theirs, their_cpu]) = (case.on_tilepipe()?, case.on_pocl()?);
        println!("{:8}{ours:14.2}{theirs:10.2}{:9.2}x{:21.2}x", case.name, theirs / ours, their_cpu / our_cpu);
    }
    Ok(())
}
