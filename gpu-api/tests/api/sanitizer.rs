//! The checks of a shader's accesses.

use super::*;

const OVERRUN: &str = "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
    @compute @workgroup_size(4) fn copy(@builtin(global_invocation_id) id: vec3u) {
        words[id.x + 1] = 5;
        words[id.x + 2] = 6;
    }";

fn findings(check: bool, words: u64) -> Result<Vec<String>> {
    let device = Device::with_desc(&DeviceDesc::new().check(check))?;
    let pipeline = device.create_compute_pipeline(&ShaderModule::from_wgsl(OVERRUN)?.compute("copy")?)?;
    run(&device, |recorder| {
        recorder.bind_set(0, &device.descriptor_set().buffer(0, &device.create_buffer(4 * words)?).build()?)?;
        (0..2).try_for_each(|_| recorder.dispatch(&pipeline, [1, 1, 1]))
    })?;
    device.take_findings()
}

#[test]
fn the_first_bad_store_is_found_with_its_line() -> Result<()> {
    let [finding] = &findings(true, 4)?[..] else { panic!("there is one kind of bad access") };
    for part in ["wgsl:3: store", "index 4", "16 bytes", "set 0, binding 0", "compute shader \"copy\"", "[3, 0, 0]"] {
        assert!(finding.contains(part), "{finding:?} lacks {part:?}");
    }
    assert_eq!((findings(true, 6)?, findings(false, 4)?), (vec![], vec![]));
    Ok(())
}
