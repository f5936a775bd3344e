//! Objects that are dropped, read or written while work uses them.

use super::*;
use std::time::Duration;

#[test]
fn work_keeps_what_the_program_drops() -> Result<()> {
    let words = {
        let device = Device::new()?;
        // Large enough that its pages go back to the system when it is freed.
        let (words, step) = (device.create_buffer(1 << 18)?, device.create_buffer_from(&[3u32; 1 << 16])?);
        let mut recorder = device.record();
        recorder.bind_set(0, &device.descriptor_set().buffer(0, &words).buffer(1, &step).build()?)?;
        recorder.dispatch(&kernel(&device, "add"), [1 << 14, 1, 1])?;
        drop(step);
        let commands = recorder.finish()?;
        (0..5).try_for_each(|_| device.submit(&commands).map(drop))?;
        words
    };
    assert_eq!(words.read::<u32>()?, [15; 1 << 16]);
    Ok(())
}

#[test]
fn the_host_never_sees_half_a_submission() -> Result<()> {
    let device = Device::new()?;
    let (words, step) = (device.create_buffer(1 << 14)?, device.create_buffer_from(&[1u32; 4])?);
    let mut recorder = device.record();
    recorder.bind_set(0, &device.descriptor_set().buffer(0, &words).buffer(1, &step).build()?)?;
    recorder.dispatch(&kernel(&device, "add"), [1 << 10, 1, 1])?;
    let commands = recorder.finish()?;
    let submit_and_read = || {
        for round in 1..=50 {
            device.submit(&commands).unwrap();
            let seen = words.read::<u32>().unwrap();
            assert!(seen[0] >= round && seen.iter().all(|word| *word == seen[0]));
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(submit_and_read)));
    device.wait_idle()?;
    assert_eq!(words.read::<u32>()?[0], 150);
    Ok(())
}

#[test]
fn an_endless_shader_blocks_only_its_own_resources_and_ends_with_the_device() -> Result<()> {
    let device = Device::new()?;
    let mut recorder = device.record();
    recorder.bind_set(0, &device.descriptor_set().buffer(0, &device.create_buffer(8)?).build()?)?;
    recorder.dispatch(&kernel(&device, "spin"), [1, 1, 1])?;
    let fence = device.submit(&recorder.finish()?)?;
    assert!(!fence.wait_timeout(Duration::from_millis(50))?);
    assert_eq!(device.create_buffer_from(&[5u8])?.read::<u8>()?, [5]);
    Ok(())
}
