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

#[test]
fn a_draw_names_its_vertex_and_its_pixel() -> Result<()> {
    let source = "@group(0) @binding(0) var picture: texture_2d<f32>;
        @group(0) @binding(1) var<storage> depths: array<f32>;
        @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            return vec4f(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1, depths[i], 1);
        }
        @fragment fn shift(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return textureLoad(picture, vec2i(at.xy) + vec2i(i32(all(at.xy == vec2f(7.5, 3.5))), 0), 0);
        }";
    let (device, module) = (Device::with_desc(&DeviceDesc::new().check(true))?, ShaderModule::from_wgsl(source)?);
    let stages = GraphicsPipelineDesc::new(&module.vertex("corner")?).fragment(&module.fragment("shift")?);
    let set = device.descriptor_set().image(0, &image(&device, RGBA8)).buffer(1, &device.create_buffer(8)?).build()?;
    run(&device, |recorder| {
        recorder.bind_set(0, &set)?;
        recorder.render_pass(&onto(&image(&device, RGBA8)), |pass| {
            pass.bind_pipeline(&device.create_graphics_pipeline(&stages)?)?;
            pass.draw(0..3, 0..1)
        })
    })?;
    let findings = device.take_findings()?;
    let parts =
        [["wgsl:4: load", "vertex 2 of instance 0"], ["texel [8, 3] is outside an image of [8, 8]", "pixel [7, 3]"]];
    assert_eq!(findings.len(), 2, "{findings:?}");
    assert!(
        findings.iter().zip(parts).all(|(finding, parts)| parts.iter().all(|part| finding.contains(part))),
        "{findings:?}"
    );
    Ok(())
}
