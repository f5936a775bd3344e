//! Devices come and go, and leave nothing behind.

use crate::gpu::Gpu;
use crate::job::work;
use crate::process::*;

#[derive(Debug)]
struct Use {
    heap_bytes: u64,
    resident_bytes: u64,
    mappings: usize,
    descriptors: usize,
}

impl Use {
    /// The least over some cycles, since rayon's queues are freed in batches, a few devices late.
    fn least_over(cycles: u32, mut cycle: impl FnMut(u8)) -> Self {
        let measure = |seed| {
            cycle(seed as u8);
            Self {
                heap_bytes: crate::heap::bytes(),
                resident_bytes: status_bytes("VmRSS"),
                mappings: std::fs::read_to_string("/proc/self/maps").unwrap().lines().count(),
                descriptors: entries("/proc/self/fd").len(),
            }
        };
        let least = |a: Self, b: Self| Self {
            heap_bytes: a.heap_bytes.min(b.heap_bytes),
            resident_bytes: a.resident_bytes.min(b.resident_bytes),
            mappings: a.mappings.min(b.mappings),
            descriptors: a.descriptors.min(b.descriptors),
        };
        (0..cycles).map(measure).reduce(least).unwrap()
    }
}

/// Compares the second fifth of the cycles with the last.
fn assert_levels_off(mut cycle: impl FnMut(u8)) {
    let [_, early, _, _, late] = [(); 5].map(|()| Use::least_over(repeats(50, 500) / 5, &mut cycle));
    assert!(
        late.heap_bytes <= early.heap_bytes + (32 << 10)
            && late.resident_bytes <= early.resident_bytes + (4 << 20)
            && late.mappings <= early.mappings + 8
            && late.descriptors == early.descriptors,
        "from {early:?} to {late:?}"
    );
}

#[test]
fn cycles_of_instance_device_and_pipelines_level_off() {
    let cycle = |seed| {
        work(&Gpu::new(), seed);
        eventually("the device's threads end", || new_threads().is_empty());
    };
    in_children(1, |_| assert_levels_off(cycle), is_silent);
}
