//! The checks of a shader's accesses.

use super::*;

const OVERRUN: &str = "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
    @compute @workgroup_size(4) fn copy(@builtin(global_invocation_id) id: vec3u) {
        words[id.x + 1] = 5;
        words[id.x + 2] = 6;
    }";

fn findings(check: bool, words: u64) -> Result<Vec<String>> {
    let device = Device::with_desc(&DeviceDesc::new().check(check))?;
    let pipeline =
        device.create_compute_pipeline(&ShaderModule::from_wgsl(OVERRUN)?.compute("copy")?)?.labelled("shift");
    run(&device, |recorder| {
        recorder.bind_set(
            0,
            &device.descriptor_set().buffer(0, &device.create_buffer(4 * words)?.labelled("few")).build()?,
        )?;
        (0..2).try_for_each(|_| recorder.dispatch(&pipeline, [1, 1, 1]))
    })?;
    device.take_findings()
}

#[test]
fn each_bad_store_is_found_once_with_its_line() -> Result<()> {
    let [finding, second] = &findings(true, 4)?[..] else { panic!("two stores are bad") };
    assert!(second.contains("wgsl:4: store") && second.contains("[2, 0, 0]"), "{second}");
    for part in ["wgsl:3: store", "index 4", "16 bytes", "set 0, binding 0", "compute shader \"copy\"", "[3, 0, 0]"] {
        assert!(finding.contains(part), "{finding:?} lacks {part:?}");
    }
    assert!(finding.ends_with(r#"(pipeline "shift", buffer "few")"#), "{finding}");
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

#[test]
fn a_vertex_past_its_buffer_is_found() -> Result<()> {
    let findings = |last_index: u32| {
        let device = Device::with_desc(&DeviceDesc::new().check(true))?;
        let corners = device.create_buffer_from(&[[0f32, 0.0], [1.0, 0.0], [0.0, 1.0]])?.labelled("corners");
        run(&device, |recorder| {
            recorder.render_pass(&onto(&image(&device, RGBA8)), |pass| {
                pass.bind_pipeline(&device.create_graphics_pipeline(&placed("fill"))?)?;
                paint(pass, [1.0; 4], 0.0)?;
                pass.bind_vertex_buffer(0, &corners)?;
                pass.bind_index_buffer(&device.create_buffer_from(&[0, 1, last_index])?, vk::IndexType::UINT32)?;
                pass.draw_indexed(0..3, 0, 0..1)
            })
        })?;
        device.take_findings()
    };
    assert_eq!(findings(2)?, [""; 0]);
    let [finding] = &findings(3)?[..] else { panic!("one fetch is bad") };
    for part in ["attribute 0, 8 bytes at offset 24, is outside vertex buffer 0 of 24 bytes", "vertex 3", "\"corners\""]
    {
        assert!(finding.contains(part), "{finding:?} lacks {part:?}");
    }
    Ok(())
}

#[test]
fn a_kernel_is_checked_against_each_of_its_objects() -> Result<()> {
    let source = "kernel void reach(global int *words, int buffer, int array, int shared) {
        volatile int own[4] = {1, 2, 3, 4};
        volatile local int common[2];
        common[shared] = own[array];
        atomic_add(words + buffer, common[0]);
    }";
    for options in ["-target spir64 -O2", "-target spir -O2", "-target spir64 -O0", "-target spir -O0"] {
        let module = ShaderModule::from_spirv(bytemuck::cast_slice(&test_modules::opencl(options, source)))?;
        let findings = |indices: [i32; 3]| {
            let device = Device::with_desc(&DeviceDesc::new().check(true))?;
            let kernel = device.create_kernel_program(&module)?.kernel("reach")?;
            let [buffer, array, shared] = indices.map(Argument::value);
            let arguments = [Argument::buffer(&device.create_buffer(12)?), buffer, array, shared];
            run(&device, |recorder| recorder.dispatch_kernel(&kernel, &NdRange::new([1]), &arguments))?;
            device.take_findings()
        };
        assert_eq!(findings([2, 3, 1])?, [""; 0], "{options}");
        let found = findings([3, -1, 2])?;
        let expected = [
            "load of 4 bytes at offset -4 is outside an object of 16 bytes",
            "store of 4 bytes at offset 8 is outside an object of 8 bytes",
            "atomic of 4 bytes at offset 12 is outside an object of 12 bytes",
        ];
        assert_eq!(found.len(), expected.len(), "{options}: {found:?}");
        assert!(found.iter().zip(expected).all(|(found, part)| found.contains(part)), "{options}: {found:?}");
    }
    Ok(())
}
