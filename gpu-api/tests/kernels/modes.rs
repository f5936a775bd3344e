//! The execution modes of kernels, and those of Intel.

use crate::*;

/// The kernel `k(out, shared, x, y, z)` writes the bits of `x * y + z`, its local size and its number of subgroups. The
/// kernels `first` and `last` add a digit to the variable `digits`.
fn load(device: &Device, modes: &str) -> Result<KernelProgram> {
    let text = include_str!("sources/modes.spvasm").replace("; MODES", modes);
    device.create_kernel_program(&ShaderModule::from_spirv(&opencl::assemble(&text))?)
}

/// Runs `k` under a mode, which reflection must show with these numbers.
fn outcome(mode: &str, numbers: &[u32], range: &NdRange, local_bytes: u32, operands: [f32; 3]) -> Result<Vec<u32>> {
    let (device, op) = (Device::new()?, if mode.contains('%') { "OpExecutionModeId" } else { "OpExecutionMode" });
    let kernel = load(&device, &format!("{op} %k {mode}"))?.kernel("k")?;
    let declared = kernel.info().execution_modes();
    assert_eq!((&*declared[0].name, &*declared[0].operands), (mode.split(' ').next().unwrap(), numbers));
    results(&device, &kernel, range, 3, &[&[Argument::local(local_bytes)], &operands.map(Argument::value)[..]].concat())
}

fn sum(mode: &str, numbers: &[u32], operands: [f32; 3]) -> f32 {
    f32::from_bits(outcome(mode, numbers, &NdRange::new([1]), 4, operands).unwrap()[0])
}

/// The local size along the first axis, and the number of subgroups.
fn shape(mode: &str, numbers: &[u32], range: NdRange) -> Result<[u32; 2]> {
    outcome(mode, numbers, &range, 4, [0.0; 3]).map(|words| [words[1], words[2]])
}

/// A product whose last bits a sum brings out only if it is fused.
const CANCELLING: [f32; 3] = [1.0 + f32::EPSILON, 1.0 - f32::EPSILON, -1.0];

#[test]
fn hints_are_reflected_and_change_nothing() {
    let hints: [(_, &[u32]); 5] = [
        ("LocalSizeHint 4 1 1", &[4, 1, 1]),
        ("LocalSizeHintId %3 %1 %1", &[3, 1, 1]),
        ("VecTypeHint 262149", &[262_149]),
        ("NumSIMDWorkitemsINTEL 4", &[4]),
        ("SchedulerTargetFmaxMhzINTEL 500", &[500]),
    ];
    for (mode, numbers) in hints {
        let found = outcome(mode, numbers, &NdRange::new([1536]), 4, CANCELLING).unwrap();
        assert_eq!(found, [(-f32::EPSILON * f32::EPSILON).to_bits(), 16, 2], "{mode}");
    }
}

#[test]
fn contraction_off_rounds_a_product_before_its_sum() {
    assert_eq!(sum("ContractionOff", &[], CANCELLING), 0.0);
}

#[test]
fn initializers_and_finalizers_run_once_at_each_end() {
    let device = Device::new().unwrap();
    let program = load(&device, "OpExecutionMode %first Initializer\nOpExecutionMode %last Finalizer").unwrap();
    let modes: Vec<_> = program.kernels().iter().flat_map(KernelInfo::execution_modes).map(|mode| mode.name).collect();
    assert_eq!(modes, ["Initializer", "Finalizer"]);
    let (digits, kernel) = (program.variable("digits").unwrap(), program.kernel("k").unwrap());
    drop(program);
    assert_eq!(digits.read::<u32>().unwrap(), [31]);
    drop(kernel);
    assert_eq!(digits.read::<u32>().unwrap(), [312]);
}

#[test]
fn a_required_local_size_is_the_only_one() {
    for mode in ["LocalSize 3 1 1", "LocalSizeId %3 %1 %1"] {
        assert_eq!(shape(mode, &[3, 1, 1], NdRange::new([24])), Ok([3, 1]));
        refused(shape(mode, &[3, 1, 1], NdRange::new([24]).local_size([8])), "LocalSize of [3, 1, 1]");
    }
}

#[test]
fn a_subgroup_size_other_than_ours_is_refused() {
    assert_eq!(shape("SubgroupSize 8", &[8], NdRange::new([32]).local_size([32])), Ok([32, 4]));
    refused(shape("SubgroupSize 16", &[16], NdRange::new([32])), "SubgroupSize 16");
}

#[test]
fn subgroups_per_workgroup_decides_the_local_size() {
    for mode in ["SubgroupsPerWorkgroup 3", "SubgroupsPerWorkgroupId %3"] {
        assert_eq!(shape(mode, &[3], NdRange::new([96])), Ok([24, 3]));
        refused(shape(mode, &[3], NdRange::new([96]).local_size([32])), "SubgroupsPerWorkgroup of 3");
        refused(shape(mode, &[3], NdRange::new([64])), "SubgroupsPerWorkgroup");
    }
}

#[test]
fn results_round_toward_either_infinity() {
    let both = |mode, width| [1.0, -1.0].map(|x| sum(mode, &[width], [x, 1.0, x * 1e-20]));
    assert_eq!(both("RoundingModeRTPINTEL 32", 32), [1f32.next_up(), -1.0]);
    assert_eq!(both("RoundingModeRTNINTEL 32", 32), [1.0, (-1f32).next_down()]);
    assert_eq!(both("RoundingModeRTPINTEL 64", 64), [1.0, -1.0]);
}

#[test]
fn the_alternative_float_mode_has_no_infinities_or_denormals() {
    let extremes = |mode| [[-1e30, 1e30, 0.0], [1e-20, 1e-20, 0.0]].map(|operands| sum(mode, &[32], operands));
    assert_eq!(extremes("FloatingPointModeALTINTEL 32"), [f32::MIN, 0.0]);
    assert_eq!(extremes("FloatingPointModeIEEEINTEL 32"), [f32::NEG_INFINITY, 1e-20 * 1e-20]);
}

#[test]
fn the_declared_limits_are_checked_at_dispatch() {
    let with_local = |bytes| outcome("SharedLocalMemorySizeINTEL 64", &[64], &NdRange::new([1]), bytes, [0.0; 3]);
    with_local(64).unwrap();
    refused(with_local(65), "SharedLocalMemorySizeINTEL of 64");

    let at_most = |range| shape("MaxWorkgroupSizeINTEL 4 2 1", &[4, 2, 1], range);
    assert_eq!(at_most(NdRange::new([64])), Ok([4, 1]));
    refused(at_most(NdRange::new([4, 4]).local_size([2, 4])), "MaxWorkgroupSizeINTEL");

    shape("MaxWorkDimINTEL 2", &[2], NdRange::new([2, 2])).unwrap();
    refused(shape("MaxWorkDimINTEL 2", &[2], NdRange::new([2, 2, 2])), "MaxWorkDimINTEL of 2");
    refused(shape("MaxWorkDimINTEL 0", &[0], NdRange::new([2])), "MaxWorkDimINTEL 0");

    shape("NoGlobalOffsetINTEL", &[], NdRange::new([2]).offset([0])).unwrap();
    refused(shape("NoGlobalOffsetINTEL", &[], NdRange::new([2]).offset([1])), "NoGlobalOffsetINTEL");
}

#[test]
fn a_printer_may_drop_a_program_with_a_finalizer_and_the_last_device() -> Result<()> {
    let text = "OpCapability Addresses\nOpCapability Kernel\nOpCapability Int8
        %std = OpExtInstImport \"OpenCL.std\"
        OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %k \"k\"\nOpEntryPoint Kernel %last \"last\"
        OpExecutionMode %last Finalizer
        %void = OpTypeVoid\n%char = OpTypeInt 8 0\n%int = OpTypeInt 32 0\n%function = OpTypeFunction %void
        %2 = OpConstant %int 2\n%x = OpConstant %char 120\n%end = OpConstant %char 0
        %text = OpTypeArray %char %2
        %to_text = OpTypePointer UniformConstant %text\n%to_char = OpTypePointer UniformConstant %char
        %letters = OpConstantComposite %text %x %end
        %format = OpVariable %to_text UniformConstant %letters";
    let printing = |name| {
        format!(
            "%{name} = OpFunction %void None %function\n%{name}_block = OpLabel
            %{name}_format = OpBitcast %to_char %format
            %{name}_count = OpExtInst %int %std printf %{name}_format\nOpReturn\nOpFunctionEnd"
        )
    };
    let text = [text, &printing("k"), &printing("last")].join("\n");
    let module = ShaderModule::from_spirv(&opencl::assemble(&text))?;

    let (give, given) = std::sync::mpsc::channel::<KernelProgram>();
    let (tell, told) = std::sync::mpsc::channel();
    let given = std::sync::Mutex::new(given);
    let print = move |text: &str| {
        drop(given.lock().unwrap().recv());
        tell.send(text.to_owned()).unwrap();
    };
    let device = Device::new()?;
    let program = device.create_kernel_program_with_printer(&module, print)?;
    let mut recorder = device.record();
    recorder.dispatch_kernel(&program.kernel("k")?, &NdRange::new([1]), &[])?;
    device.submit(&recorder.finish()?)?;
    drop(device);
    give.send(program).unwrap();
    drop(give);
    // The kernel prints, then the finalizer does, and then the printer goes with the device.
    let next = || told.recv_timeout(std::time::Duration::from_secs(60));
    assert_eq!(
        [next(), next(), next()],
        [Ok("x".into()), Ok("x".into()), Err(std::sync::mpsc::RecvTimeoutError::Disconnected)]
    );
    Ok(())
}
