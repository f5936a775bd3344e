//! Fences, semaphores, events, timestamps and secondary buffers.

use crate::gpu::*;
use ash::vk;

const ALL: vk::PipelineStageFlags = vk::PipelineStageFlags::ALL_COMMANDS;

#[test]
fn events_pass_between_host_and_queue() {
    let gpu = Gpu::new();
    let buffer = gpu.buffer(&[0]);
    unsafe {
        let [go, done] = [(); 2].map(|()| make!(gpu, create_event, destroy_event, vk::EventCreateInfo::default()));
        let fence = gpu.submit(|vk, commands| {
            vk.cmd_wait_events(commands, &[go], vk::PipelineStageFlags::HOST, ALL, &[], &[], &[]);
            vk.cmd_update_buffer(commands, buffer.vk, 0, &5u32.to_ne_bytes());
            vk.cmd_set_event(commands, done, ALL);
            vk.cmd_reset_event(commands, go, ALL);
        });
        assert_eq!(gpu.vk.wait_for_fences(&[fence], true, 20_000_000), Err(vk::Result::TIMEOUT));
        assert_eq!((gpu.vk.get_event_status(done), gpu.vk.get_fence_status(fence)), (Ok(false), Ok(false)));
        gpu.vk.set_event(go).unwrap();
        gpu.wait(fence).unwrap();
        assert_eq!([go, done].map(|event| gpu.vk.get_event_status(event)), [Ok(false), Ok(true)]);
    }
    assert_eq!(buffer.read(), [5]);
}

#[test]
fn batches_chain_through_a_semaphore_and_run_secondary_buffers() {
    let gpu = Gpu::new();
    let buffer = gpu.buffer(&[0; 2]);
    unsafe {
        let write = |vk: &ash::Device, commands| vk.cmd_update_buffer(commands, buffer.vk, 4, &2u32.to_ne_bytes());
        let secondary = gpu.record(Some(Default::default()), write).unwrap();
        let first = [gpu.record(None, |vk, commands| vk.cmd_update_buffer(commands, buffer.vk, 0, &[1; 8])).unwrap()];
        let second = [gpu.record(None, |vk, commands| vk.cmd_execute_commands(commands, &[secondary])).unwrap()];
        let semaphore = [make!(gpu, create_semaphore, destroy_semaphore, vk::SemaphoreCreateInfo::default())];
        let batches = [
            vk::SubmitInfo::default().command_buffers(&first).signal_semaphores(&semaphore),
            vk::SubmitInfo::default().command_buffers(&second).wait_semaphores(&semaphore).wait_dst_stage_mask(&[ALL]),
        ];
        gpu.vk.queue_submit(gpu.queue, &batches, vk::Fence::null()).unwrap();
        gpu.vk.queue_wait_idle(gpu.queue).unwrap();
    }
    assert_eq!(buffer.read(), [0x0101_0101, 2]);
}

#[test]
fn timestamps_rise_and_report_their_availability() {
    use vk::QueryResultFlags as Flags;
    let gpu = Gpu::new();
    let (pool, copied) = (gpu.queries(vk::QueryType::TIMESTAMP, 3), gpu.buffer(&[7; 6]));
    let mut times = [0u64; 3];
    unsafe {
        let fence = gpu.submit(|vk, commands| {
            vk.cmd_reset_query_pool(commands, pool, 0, 3);
            (0..2).for_each(|index| vk.cmd_write_timestamp(commands, ALL, pool, index));
            vk.cmd_copy_query_pool_results(commands, pool, 0, 3, copied.vk, 0, 8, Flags::WITH_AVAILABILITY);
        });
        gpu.vk.get_query_pool_results(pool, 0, &mut times[..2], Flags::TYPE_64 | Flags::WAIT).unwrap();
        assert_eq!(gpu.vk.get_query_pool_results(pool, 0, &mut times, Flags::TYPE_64), Err(vk::Result::NOT_READY));
        gpu.wait(fence).unwrap();
    }
    assert!(0 < times[0] && times[0] <= times[1]);
    assert_eq!(copied.read(), [times[0] as u32, 1, times[1] as u32, 1, 7, 0]);
}

#[test]
fn a_timeline_is_waited_for_before_it_is_signalled() {
    let gpu = Gpu::new();
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE).initial_value(3);
    unsafe {
        let timeline =
            make!(gpu, create_semaphore, destroy_semaphore, vk::SemaphoreCreateInfo::default().push_next(&mut kind));
        let [wait, signal] =
            [5, 1 << 40].map(|value| [vk::SemaphoreSubmitInfo::default().semaphore(timeline).value(value)]);
        let batch = vk::SubmitInfo2::default().wait_semaphore_infos(&wait).signal_semaphore_infos(&signal);
        gpu.vk.queue_submit2(gpu.queue, &[batch], vk::Fence::null()).unwrap();
        let reaches_six = |nanos| {
            gpu.vk.wait_semaphores(&vk::SemaphoreWaitInfo::default().semaphores(&[timeline]).values(&[6]), nanos)
        };
        assert_eq!(reaches_six(1_000_000), Err(vk::Result::TIMEOUT));
        gpu.vk.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(timeline).value(5)).unwrap();
        assert_eq!((reaches_six(u64::MAX), gpu.vk.get_semaphore_counter_value(timeline)), (Ok(()), Ok(1 << 40)));
    }
}
