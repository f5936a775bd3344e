//! Processes that are denied address space or executable memory.

use crate::gpu::Gpu;
use crate::job::{Job, work};
use crate::process::*;
use ash::vk;

/// Runs `work` with only `room_bytes` of address space beyond what is in use.
fn with_room<T>(room_bytes: u64, work: impl FnOnce() -> T) -> T {
    let mut old = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    unsafe {
        assert_eq!(libc::getrlimit(libc::RLIMIT_AS, &mut old), 0);
        let tight = libc::rlimit { rlim_cur: status_bytes("VmSize") + room_bytes, ..old };
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &tight), 0);
        let result = work();
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &old), 0);
        result
    }
}

fn only_complains_of_room(errors: &str) {
    assert!(errors.lines().all(|line| line.contains("memory") || line.contains("no thread")), "{errors}");
}

#[test]
fn a_device_that_is_out_of_memory_keeps_its_resources_and_still_draws() {
    let body = |number| {
        let gpu = Gpu::new();
        let ((earlier, kept), (later, fresh)) = (Job::new(&gpu, 1), Job::new(&gpu, 2));
        // In the other child, the device's threads have yet to start when the memory runs out.
        let earlier = (number == 0).then(|| earlier.run(&gpu).unwrap());
        let mut taken = Vec::with_capacity(1 << 16);
        with_room(256 << 20, || unsafe {
            for size in (4..=28).rev().step_by(4).map(|power| 1 << power) {
                let info = vk::MemoryAllocateInfo::default().allocation_size(size);
                let refusal = std::iter::repeat_with(|| gpu.vk.allocate_memory(&info, None).map(|got| taken.push(got)));
                assert_eq!(refusal.filter_map(Result::err).next(), Some(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
            }
            later.run(&gpu).unwrap();
            taken.drain(..).for_each(|memory| gpu.vk.free_memory(memory, None));
            gpu.buffer(&[0; 4]);
        });
        earlier.inspect(|()| kept.check());
        fresh.check();
    };
    in_children(2, body, only_complains_of_room);
}

#[test]
fn objects_and_commands_run_out_with_an_error() {
    let body = |_| {
        let gpu = Gpu::new();
        let ((job, answer), bytes) = (Job::new(&gpu, 1), vec![0; 1 << 16]);
        let target = gpu.buffer(&vec![0; bytes.len() / 4]).vk;
        job.run(&gpu).unwrap();
        let is_shortage =
            |code| matches!(code, vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        let record = |vk: &ash::Device, commands| {
            (0..4096).for_each(|_| unsafe { vk.cmd_update_buffer(commands, target, 0, &bytes) })
        };
        assert!(with_room(16 << 20, || gpu.record(None, record)).is_err_and(is_shortage));
        let info = vk::BufferCreateInfo::default().size(4).usage(vk::BufferUsageFlags::TRANSFER_DST);
        let mut refusals =
            std::iter::repeat_with(|| unsafe { gpu.vk.create_buffer(&info, None) }).filter_map(Result::err);
        assert!(with_room(1 << 20, || refusals.next()).is_some_and(is_shortage));
        answer.check();
    };
    in_children(1, body, only_complains_of_room);
}

/// A compute shader that is a chain of `steps` sines, each of many instructions.
fn long_shader(gpu: &Gpu, steps: usize) -> vk::ShaderModule {
    let body = "x = sin(x);".repeat(steps);
    gpu.shader(&format!(
        "@group(0) @binding(0) var<storage, read_write> number: f32;
        @compute @workgroup_size(1) fn main() {{ var x = number; {body} number = x; }}"
    ))
}

#[test]
fn reading_and_compiling_run_out_with_an_error() {
    let body = |number| unsafe {
        let gpu = Gpu::new();
        let (layout, set) = gpu.set(&[vk::DescriptorType::STORAGE_BUFFER]);
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        let stage = stage.module(long_shader(&gpu, 4000));
        let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
        let create = || gpu.vk.create_compute_pipelines(Default::default(), &info, None).map_err(|error| error.1);
        let room_bytes = (2u64 << 20) << (2 * number);
        assert_eq!(with_room(room_bytes, create), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        let pipeline = create().unwrap()[0];
        work(&gpu, 1);
        let dispatch = |vk: &ash::Device, commands| {
            vk.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            vk.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, layout, 0, &[set], &[]);
            vk.cmd_dispatch(commands, 1, 1, 1);
        };
        assert_eq!(with_room(room_bytes, || gpu.wait(gpu.submit(dispatch))), Err(vk::Result::ERROR_DEVICE_LOST));
        gpu.vk.destroy_pipeline(pipeline, None);
    };
    in_children(3, body, only_complains_of_room);
}

#[test]
fn a_queue_that_cannot_get_its_stack_refuses_the_submission_and_takes_the_next() {
    let body = |_| {
        let gpu = Gpu::new();
        let (job, answer) = Job::new(&gpu, 1);
        assert_eq!(with_room(4 << 20, || job.run(&gpu)), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        job.run(&gpu).unwrap();
        answer.check();
    };
    in_children(1, body, only_complains_of_room);
}

#[test]
fn without_stacks_for_workers_the_queue_does_their_share() {
    let body = |_| {
        // The first routine of a process needs more room than is left below.
        work(&Gpu::new(), 2);
        let gpu = Gpu::new();
        let ((job, answer), word) = (Job::new(&gpu, 1), gpu.buffer(&[0]));
        gpu.run(|vk, commands| unsafe { vk.cmd_fill_buffer(commands, word.vk, 0, 4, 1) });
        let before = new_threads().len();
        with_room(17 << 20, || job.run(&gpu)).unwrap();
        assert!(new_threads().len() < before + 2, "the workers have started");
        answer.check();
    };
    in_children(1, body, only_complains_of_room);
}

/// Makes `mprotect` fail for executable pages, as SELinux and systemd's `MemoryDenyWriteExecute` do.
#[cfg(target_arch = "x86_64")]
fn refuse_executable_memory() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data};
    use std::mem::offset_of;
    let step = |code: u32, k: u32, skip_unless| libc::sock_filter { code: code as u16, jt: 0, jf: skip_unless, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
    let mut steps = [
        load(offset_of!(seccomp_data, nr)),
        step(BPF_JMP | BPF_JEQ, libc::SYS_mprotect as u32, 3),
        load(offset_of!(seccomp_data, args) + 2 * size_of::<u64>()),
        step(BPF_JMP | BPF_JSET, libc::PROT_EXEC as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EACCES as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &filter), 0);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn without_executable_memory_the_interpreter_takes_over_with_one_warning() {
    let body = |_| {
        refuse_executable_memory();
        (1..=2).for_each(|seed| work(&Gpu::new(), seed));
    };
    // A CPU that the JIT does not serve never asks for such memory.
    let expected = if is_x86_feature_detected!("avx2") { &[true][..] } else { &[] };
    let warns_once = |errors: &str| {
        assert_eq!(Vec::from_iter(errors.lines().map(|line| line.contains("interpreter"))), expected, "{errors}");
    };
    in_children(1, body, warns_once);
}
