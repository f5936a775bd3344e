//! How fast Arm would be, for want of one to time: QEMU counts a frame's instructions, and `llvm-mca` models samples of them.

mod signal;

use crate::child::Subject;
use crate::statistics::geometric_mean;
use crate::{assets::Assets, renderer::Renderer, scene::Scene};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

/// More runs than this take `llvm-mca` long, and move no figure.
const MODELLED_RUNS: usize = 200;
/// After these, hot shaders have their last routines.
const WARM_UP_FRAMES: u32 = 2;

/// The command line of `estimate`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The folder with this program, the driver and a loader, built for Arm.
    #[arg(long)]
    arm: PathBuf,
    /// The plugin for QEMU.
    #[arg(long)]
    sampler: PathBuf,
    /// The folder for the samples.
    #[arg(long, default_value_os_t = std::env::temp_dir().join("tilepipe-bench"))]
    out: PathBuf,
}

/// The names that QEMU and LLVM have for a CPU.
struct Cpu {
    architecture: &'static str,
    emulated: &'static str,
    modelled: &'static str,
}

const X86: Cpu = Cpu { architecture: "x86_64", emulated: "max", modelled: "znver3" };
const ARM: Cpu = Cpu { architecture: "aarch64", emulated: "neoverse-n1", modelled: "neoverse-n2" };

/// A frame on one thread. The counts are in millions.
struct Frame {
    hash: String,
    generated_instructions: f64,
    instructions: f64,
    cycles: f64,
}

/// Keeps a sixteenth of the pixels and of the workgroups, since QEMU takes minutes for a whole frame.
fn reduce(scene: &mut Scene) {
    scene.image.values_mut().for_each(|image| image.size = image.size.map(|side| side.div_ceil(4)));
    let all_work = scene.pass.iter_mut().flat_map(|pass| &mut pass.work);
    all_work.for_each(|work| work.groups[0] = work.groups[0].div_ceil(16));
}

/// Draws some frames to compile their code, and one between two signals to the sampler.
pub fn counted(scene: &Path) -> Result<()> {
    // SAFETY: no file has this descriptor, so nothing is closed.
    let signal = || unsafe { libc::close(signal::SIGNAL) };
    let mut scene = Scene::load(scene)?;
    reduce(&mut scene);
    let assets = Assets::new(&scene)?;
    // SAFETY: a scene file is trusted input, like the program that names it.
    let mut renderer = unsafe { Renderer::new(&scene, &assets)? };
    (1..=WARM_UP_FRAMES).try_for_each(|frame| renderer.frame(frame))?;
    signal();
    renderer.frame(0)?;
    signal();
    println!("{:08x}", crc32fast::hash(renderer.output()?));
    Ok(())
}

fn output_of(command: &mut Command) -> Result<String> {
    let run = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(run.status.success(), "{:?}: {}", command.get_program(), String::from_utf8_lossy(&run.stderr));
    Ok(String::from_utf8(run.stdout)?)
}

/// The model would charge a call for its function, whose instructions follow it here, and a whole `rep` for each of its
/// steps. And it lacks the newer atomics of Arm, which the C library uses.
fn is_modelled(line: &str) -> bool {
    let mnemonic = line.split_whitespace().next().unwrap_or_default();
    let is_atomic = ["cas", "swp", "ldadd", "ldclr", "ldset"].iter().any(|start| mnemonic.starts_with(start));
    !is_atomic && !matches!(mnemonic, "rep" | "callq" | "bl" | "blr")
}

/// Models the runs as one long piece of code, in which every load hits the cache and every branch is foreseen.
fn cycles_per_instruction(cpu: &Cpu, runs: &[&str], file: &Path) -> Result<f64> {
    let target = [format!("--mtriple={}", cpu.architecture), format!("--mcpu={}", cpu.modelled)];
    let chosen: Vec<_> = runs.iter().copied().step_by(runs.len().div_ceil(MODELLED_RUNS)).collect();
    std::fs::write(file, chosen.join("\n"))?;
    let triple = format!("--triple={}", cpu.architecture);
    let code = output_of(Command::new("llvm-mc-15").args(["--disassemble", &triple, &target[1]]).arg(file))?;
    let lines: Vec<_> = code.lines().map(|line| if is_modelled(line) { line } else { "nop" }).collect();
    std::fs::write(file, lines.join("\n"))?;
    let options = ["--iterations=1", "--all-views=false", "--summary-view"];
    let report = output_of(Command::new("llvm-mca-15").args(target).args(options).arg(file))?;
    let figure = |name: &str| report.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<f64>().ok());
    let ratio = figure("Total Cycles:").zip(figure("Instructions:")).map(|(cycles, count)| cycles / count);
    ratio.context("llvm-mca gave no summary")
}

fn estimate(args: &Args, cpu: &Cpu, program: &Path, scene: &Path, name: &str) -> Result<Frame> {
    let samples = args.out.join(format!("{name}-{}.samples", cpu.architecture));
    let mut qemu = Command::new(format!("qemu-{}", cpu.architecture));
    if cpu.architecture == ARM.architecture {
        qemu.env("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu").env("LD_LIBRARY_PATH", &args.arm);
    }
    let plugin = format!("{},out={}", args.sampler.display(), samples.display());
    qemu.args(["-cpu", cpu.emulated, "-plugin", &plugin]).arg(program).arg("counted").arg(scene);
    qemu.env("VK_DRIVER_FILES", &args.subject.driver).env("TILEPIPE_THREADS", "1").env("TILEPIPE_TIMEOUT", "0");
    let hash = output_of(&mut qemu)?;

    let text = std::fs::read_to_string(&samples)?;
    let lines: Vec<_> = text.lines().collect();
    let (counts, runs) = lines.split_first().context("the sampler wrote nothing")?;
    let (generated, all) = counts.split_once(' ').context("the sampler wrote no counts")?;
    let instructions = all.parse::<f64>()? / 1e6;
    let cycles = instructions * cycles_per_instruction(cpu, runs, &samples.with_extension("s"))?;
    Ok(Frame { hash, generated_instructions: generated.parse::<f64>()? / 1e6, instructions, cycles })
}

/// Prints a row for each scene. It fails if the two CPUs draw different bits.
pub fn run(args: &Args) -> Result<()> {
    std::fs::create_dir_all(&args.out)?;
    let own_program = std::env::current_exe()?;
    println!("| Scene | Generated, AVX2 | NEON | Rust, AVX2 | NEON | Cycles, Zen 3 | Neoverse N2 | Ratio |");
    let mut ratios = Vec::new();
    for scene in &args.subject.scenes {
        let name = scene.file_stem().unwrap_or_default().to_string_lossy();
        // Nothing is timed, so the two may run together.
        let (x86, arm) = std::thread::scope(|scope| {
            let x86 = scope.spawn(|| estimate(args, &X86, &own_program, scene, &name));
            let arm = estimate(args, &ARM, &args.arm.join("bench"), scene, &name);
            anyhow::Ok((x86.join().expect("it returns its errors")?, arm?))
        })?;
        ensure!(x86.hash == arm.hash, "{name} has other bits on Arm");
        let both = |figure: fn(&Frame) -> f64| format!("{:.1} | {:.1}", figure(&x86), figure(&arm));
        let generated = both(|frame| frame.generated_instructions);
        let rust = both(|frame| frame.instructions - frame.generated_instructions);
        let ratio = arm.cycles / x86.cycles;
        println!("| {name} | {generated} | {rust} | {} | {ratio:.2} |", both(|frame| frame.cycles));
        ratios.push(ratio);
    }
    println!("Neoverse N2 takes {:.2} times the cycles, in the geometric mean.", geometric_mean(&ratios));
    Ok(())
}
