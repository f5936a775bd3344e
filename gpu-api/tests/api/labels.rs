//! What messages call things, and how they read.

use super::*;

#[test]
fn an_error_names_the_objects_that_have_labels() -> Result<()> {
    let device = Device::new()?;
    let short = device.create_buffer(4)?.labelled("a \"short\" one");
    let named = r#"(buffer "a \"short\" one")"#;
    refused(short.slice(..4)?.write(&[0u32; 2]), named);
    refused(run(&device, |recorder| recorder.copy_buffer(&device.create_buffer(8)?, &short)), named);
    let dispatch = run(&device, |recorder| {
        recorder
            .bind_set(0, &device.descriptor_set().buffer(0, &device.create_buffer(16)?).buffer(1, &short).build()?)?;
        recorder.dispatch(&kernel(&device, "add").labelled("sum"), [1; 3])
    });
    refused(dispatch, &format!(r#"4 of its 16 bytes {named} (pipeline "sum")"#));

    let canvas = image(&device, RGBA8).labelled("canvas");
    let twice = onto(&canvas).color(Attachment::new(&canvas)).labelled("main");
    refused(run(&device, |recorder| recorder.render_pass(&twice, |_| Ok(()))), r#"(image "canvas") (pass "main")"#);
    assert!(!device.create_buffer(4)?.slice(..8).unwrap_err().to_string().contains('('));
    Ok(())
}

#[test]
fn an_error_that_main_returns_shows_the_line_as_a_line() {
    let error: Box<dyn std::error::Error> = ShaderModule::from_wgsl("fn f() {\n  let x = \"y;\n}").unwrap_err().into();
    assert!(format!("{error:?}").lines().any(|line| line.ends_with("  let x = \"y;")), "{error:?}");
}

#[test]
fn constants_are_set_by_name() -> Result<()> {
    let wgsl = "@id(7) override first = 1u; override second = 2u;
        @group(0) @binding(0) var<storage, read_write> words: vec2u;
        @compute @workgroup_size(1) fn main() { words = vec2u(first, second); }";
    let glsl = "#version 450
        layout(constant_id = 7) const uint first = 1; layout(constant_id = 3) const uint second = 2;
        layout(binding = 0) buffer Words { uvec2 words; };
        void main() { words = uvec2(first, second); }";
    let device = Device::new()?;
    for module in [ShaderModule::from_wgsl(wgsl)?, compile_glsl("comp", "vulkan1.0", glsl)] {
        refused(module.specialize_by_name("third", 0u32), r#"no constant called "third"; it has ["first", "second"]"#);
        let module =
            module.specialize(7, 5u32).specialize_by_name("first", 10u32)?.specialize_by_name("second", 20u32)?;
        let words = device.create_buffer(8)?;
        run(&device, |recorder| {
            recorder.bind_set(0, &device.descriptor_set().buffer(0, &words).build()?)?;
            recorder.dispatch(&device.create_compute_pipeline(&module.compute("main")?)?, [1; 3])
        })?;
        assert_eq!(words.read::<u32>()?, [10, 20]);
    }
    Ok(())
}
