//! Tessellation, geometry, task and mesh shaders, transform feedback, layers and viewports.

use super::*;

const WHITE: [u8; 4] = [255; 4];
const MESHES: &str = "enable wgpu_mesh_shader;
    struct Corner { @builtin(position) at: vec4f }
    struct Face { @builtin(triangle_indices) corners: vec3u, @per_primitive @location(0) color: vec4f }
    struct Row {
        @builtin(vertices) corners: array<Corner, 4>,
        @builtin(primitives) faces: array<Face, 2>,
        @builtin(vertex_count) corner_count: u32,
        @builtin(primitive_count) face_count: u32,
    }
    var<workgroup> row: Row;
    var<task_payload> top: u32;
    @group(0) @binding(0) var<uniform> color: vec4f;

    fn fill_row(y: u32, i: u32) {
        row.corners[i].at = vec4f(f32(i & 1) * 2 - 1, 1 - f32(y + i / 2) / 4, 0, 1);
        if i < 2 { row.faces[i] = Face(vec3u(0, 1, 2) + i, color); }
        if i == 0 { row.corner_count = 4; row.face_count = 2; }
    }
    @task @payload(top) @workgroup_size(1)
    fn sow(@builtin(workgroup_id) id: vec3u) -> @builtin(mesh_task_size) vec3u {
        top = 4 * id.y;
        return vec3u(1 + id.y, 1, 1);
    }
    @mesh(row) @payload(top) @workgroup_size(4)
    fn sown(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) i: u32) { fill_row(top + id.x, i); }
    @mesh(row) @workgroup_size(4)
    fn alone(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) i: u32) { fill_row(id.z, i); }
    @fragment fn paint(@per_primitive @location(0) color: vec4f) -> @location(0) vec4f { return color; }
    @fragment fn white() -> @location(0) vec4f { return vec4f(1); }
    @vertex fn number(@builtin(vertex_index) i: u32) -> Numbered { return Numbered(vec4f(0), f32(i)); }
    struct Numbered { @builtin(position) at: vec4f, @location(0) number: f32 }";
const CONTROL: &str =
    "layout(vertices = 1) out; layout(location = 0) in float number[]; layout(location = 0) patch out float sum;
    void main() {
        gl_TessLevelOuter = float[](2, 2, 2, 2); gl_TessLevelInner = float[](2, 2);
        sum = number[0] + number[1] + number[2];
    }";
const EVALUATION: &str = "layout(quads) in; layout(location = 0) patch in float sum;
    void main() { gl_Position = vec4(gl_TessCoord.xy * vec2(2, sum / 4) - 1, 0, 1); }";
/// Each point goes to stream 0, and those with odd numbers to stream 1 as well.
const SPLIT: &str = "layout(points) in; layout(points, max_vertices = 2) out; layout(location = 0) in float number[];
    layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out float every;
    layout(location = 1, stream = 1, xfb_buffer = 1, xfb_offset = 0) out vec2 odd;
    void main() {
        every = number[0]; EmitStreamVertex(0);
        if (gl_PrimitiveIDIn % 2 == 1) { odd = vec2(number[0] + 0.5, 7.5) / 4 - 1; EmitStreamVertex(1); }
    }";

fn glsl(stage: &str, source: &str) -> ShaderModule {
    compile_glsl(stage, "vulkan1.0", &format!("#version 450\n{source}"))
}

fn meshes() -> ShaderModule {
    ShaderModule::from_wgsl(MESHES).unwrap()
}

fn mesh(entry: &str) -> Result<GraphicsPipelineDesc> {
    Ok(GraphicsPipelineDesc::new(&meshes().mesh(entry)?).fragment(&meshes().fragment("paint")?))
}

fn numbered() -> Result<GraphicsPipelineDesc> {
    Ok(GraphicsPipelineDesc::new(&meshes().vertex("number")?).fragment(&meshes().fragment("white")?))
}

fn tessellated(patch_size: u32, evaluation: &str) -> Result<GraphicsPipelineDesc> {
    let control = glsl("tesc", CONTROL).tessellation_control("main")?;
    Ok(numbered()?.tessellation(patch_size, &control, &glsl("tese", evaluation).tessellation_evaluation("main")?))
}

fn of_points(geometry: &str) -> Result<GraphicsPipelineDesc> {
    Ok(numbered()?.topology(vk::PrimitiveTopology::POINT_LIST).geometry(&glsl("geom", geometry).geometry("main")?))
}

fn white_set(device: &Device) -> Result<DescriptorSet> {
    device.descriptor_set().buffer(0, &device.create_buffer_from(&[1f32; 4])?).build()
}

/// Draws with a pipeline, and gives a bit for each white pixel of each row.
fn draw<T>(
    device: &Device,
    desc: &GraphicsPipelineDesc,
    layers: u32,
    draws: impl FnOnce(&mut RenderPass) -> Result<T>,
) -> Result<(Vec<u8>, T)> {
    let target = device.create_image(&ImageDesc::new_2d(RGBA8, SIDE, SIDE).layers(layers))?;
    let result = run(device, |recorder| {
        recorder.render_pass(&onto(&target), |pass| {
            pass.bind_pipeline(&device.create_graphics_pipeline(desc)?)?;
            draws(pass)
        })
    })?;
    let bits = |row: [[u8; 4]; SIDE as usize]| (0..).zip(row).map(|(x, pixel)| u8::from(pixel == WHITE) << x).sum();
    Ok((target.read()?.into_iter().map(bits).collect(), result))
}

#[test]
fn a_task_shader_starts_mesh_workgroups_with_its_payload() -> Result<()> {
    let (device, desc) = (Device::new()?, mesh("sown")?.task(&meshes().task("sow")?));
    let (rows, work) = draw(&device, &desc, 1, |pass| {
        pass.bind_set(0, &white_set(&device)?)?;
        pass.count_work(|pass| pass.draw_mesh_tasks([1, 2, 1]))
    })?;
    assert_eq!(rows, [255, 0, 0, 0, 255, 255, 0, 0]);
    let work = work.read()?;
    assert_eq!((work.task_invocations, work.mesh_invocations, work.fragment_invocations), (2, 12, 24));
    assert_eq!(meshes().mesh("sown")?.workgroup_size(), Some([4, 1, 1]));
    Ok(())
}

#[test]
fn a_mesh_draw_takes_its_size_from_a_buffer_that_is_dropped() -> Result<()> {
    let device = Device::new()?;
    let (rows, ()) = draw(&device, &mesh("alone")?, 1, |pass| {
        pass.bind_set(0, &white_set(&device)?)?;
        pass.draw_mesh_tasks_indirect(&device.create_buffer_from(&[[0u32, 1, 8], [1, 1, 3]])?, 2)
    })?;
    assert_eq!(rows, [255, 255, 255, 0, 0, 0, 0, 0]);
    Ok(())
}

#[test]
fn misuse_of_mesh_shaders_is_named() -> Result<()> {
    let device = Device::new()?;
    let create = |desc: GraphicsPipelineDesc| device.create_graphics_pipeline(&desc);
    refused(meshes().geometry("sow"), "WGSL has no geometry shaders");
    refused(create(numbered()?.task(&meshes().task("sow")?)), "needs a mesh shader");
    refused(create(mesh("sown")?), "payload");
    refused(create(mesh("alone")?.task(&meshes().mesh("alone")?)), "Mesh shader is given as the Task stage");
    refused(create(mesh("alone")?.vertex_buffer(VertexLayout::per_vertex(4))), "no vertex buffers");
    refused(create(mesh("alone")?.fragment(&module().fragment("tint")?)), "the mesh shader writes nothing there");
    refused(create(numbered()?.topology(vk::PrimitiveTopology::PATCH_LIST)), "tessellation");
    let buffer = device.create_buffer(16)?;
    draw(&device, &mesh("alone")?, 1, |pass| {
        refused(pass.draw(0..3, 0..1), "needs a pipeline with a vertex shader");
        refused(pass.draw_mesh_tasks([1; 3]), "no set is bound");
        pass.bind_set(0, &white_set(&device)?)?;
        refused(pass.draw_mesh_tasks([1, 1 << 16, 1]), "65535");
        refused(pass.draw_mesh_tasks([65535; 3]), "4194304 in a draw");
        refused(pass.draw_mesh_tasks_indirect(&buffer, 2), "past the end");
        refused(pass.capture(&[&device.create_buffer(4)?], |pass| pass.draw_mesh_tasks([1; 3])), "no `xfb_offset`");
        pass.bind_pipeline(&create(numbered()?)?)?;
        refused(pass.draw_mesh_tasks([1; 3]), "needs a pipeline with a mesh shader");
        Ok(())
    })
    .map(drop)
}

#[test]
fn misuse_of_passes_is_named() -> Result<()> {
    let device = Device::new()?;
    let layered = device.create_image(&ImageDesc::new_2d(RGBA8, SIDE, SIDE).layers(2))?;
    let uneven = onto(&layered).color(Attachment::new(&image(&device, RGBA8)));
    refused(device.record().render_pass(&uneven, |_| Ok(())), "of 2 and of 1 layers");
    let [first, second, third] = [(); 3].map(|()| device.create_buffer(16).unwrap());
    draw(&device, &numbered()?, 1, |pass| {
        refused(pass.set_viewports(&[]), "1 to 16 viewports, not 0");
        refused(pass.set_viewports(&[Default::default()]), "positive width");
        refused(pass.count_work(|pass| pass.count_work(|_| Ok(())).map(drop)), "already being counted");
        refused(pass.count_captured(4, |_| Ok(())), "stream 4; there are 4");
        refused(pass.capture(&[], |_| Ok(())), "1 to 4 buffers, not 0");
        refused(pass.capture(&[&first, &first], |_| Ok(())), "the same memory");
        refused(pass.capture(&[&Device::new()?.create_buffer(4)?], |_| Ok(())), "another device");
        refused(
            pass.capture(&[&second], |pass| pass.capture(&[&third], |_| Ok(())).map(drop)),
            "already being captured",
        );
        refused(pass.bind_vertex_buffer(0, &second), "as a buffer of a capture and as vertices");
        refused(pass.draw_captured(&third, 0..1), "has no stride");
        Ok(())
    })
    .map(drop)
}

#[test]
fn a_patch_is_tessellated() -> Result<()> {
    let device = Device::new()?;
    let (rows, work) =
        draw(&device, &tessellated(3, EVALUATION)?, 1, |pass| pass.count_work(|pass| pass.draw(1..5, 0..1)))?;
    assert_eq!(rows, [255, 255, 255, 255, 255, 255, 0, 0]);
    let work = work.read()?;
    assert_eq!((work.control_patches, work.evaluation_invocations, work.rasterized_primitives), (1, 9, 8));
    let modes = glsl("tesc", CONTROL).tessellation_control("main")?.execution_modes();
    let modes: Vec<_> = modes.iter().map(|mode| (&*mode.name, mode.number, &*mode.operands)).collect();
    assert_eq!(modes, [("OutputVertices", 26, &[1][..])]);
    Ok(())
}

#[test]
fn a_geometry_shader_picks_layers_and_viewports() -> Result<()> {
    let desc = of_points(
        "layout(points, invocations = 2) in; layout(triangle_strip, max_vertices = 3) out;
        void main() {
            for (int i = 0; i < 3; i++) {
                gl_Position = vec4((i & 1) * 4 - 1, (i & 2) * 2 - 1, 0, 1);
                gl_Layer = 2 * gl_InvocationID; gl_ViewportIndex = gl_InvocationID; EmitVertex();
            }
        }",
    )?;
    let viewport = |x| vk::Viewport::default().x(x).width(4.0).height(8.0);
    let scissor = |height| vk::Extent2D { width: SIDE, height }.into();
    let (rows, ()) = draw(&Device::new()?, &desc, 3, |pass| {
        pass.set_viewports(&[(viewport(0.0), scissor(1)), (viewport(4.0), scissor(2))])?;
        pass.draw(0..1, 0..1)
    })?;
    assert_eq!(rows, [[0x0f, 0, 0, 0, 0, 0, 0, 0], [0; 8], [0xf0, 0xf0, 0, 0, 0, 0, 0, 0]].concat());
    Ok(())
}

#[test]
fn streams_are_captured_counted_and_drawn_again() -> Result<()> {
    let device = Device::new()?;
    let (every, odd, mut counts) = (device.create_buffer(16)?, device.create_buffer(64)?, Vec::new());
    let (rows, sizes) = draw(&device, &of_points(SPLIT)?.rasterize_stream(None), 1, |pass| {
        pass.capture(&[&every, &odd], |pass| {
            let first = pass.count_captured(0, |pass| {
                pass.count_captured(1, |pass| pass.draw(0..6, 0..1)).map(|second| counts.push(second))
            })?;
            counts.insert(0, first);
            Ok(())
        })
    })?;
    assert_eq!(
        (rows, sizes.read::<u32>()?, every.read::<f32>()?),
        (vec![0; 8], vec![16, 24], vec![0.0, 1.0, 2.0, 3.0])
    );
    let counts = counts.iter().map(|query| query.read().map(|counts| (counts.written, counts.needed)));
    assert_eq!(counts.collect::<Result<Vec<_>>>()?, [(4, 6), (3, 3)]);

    let points = placed("fill").topology(vk::PrimitiveTopology::POINT_LIST);
    let (rows, ()) = draw(&device, &points, 1, |pass| {
        paint(pass, [1.0; 4], 0.0)?;
        pass.bind_vertex_buffer(0, &odd)?;
        pass.draw_captured(&sizes.slice(4..)?, 0..1)
    })?;
    assert_eq!(rows, [0b10_1010, 0, 0, 0, 0, 0, 0, 0]);
    Ok(())
}

#[test]
fn misuse_of_tessellation_and_geometry_shaders_is_named() -> Result<()> {
    let device = Device::new()?;
    let create = |desc: GraphicsPipelineDesc| device.create_graphics_pipeline(&desc);
    let (patches, split) = (tessellated(3, EVALUATION)?, of_points(SPLIT)?);
    refused(create(tessellated(33, EVALUATION)?), "33");
    refused(create(patches.clone().topology(vk::PrimitiveTopology::LINE_LIST)), "LINE_LIST");
    refused(create(tessellated(3, &EVALUATION.replace("location = 0", "location = 5"))?), "location 5");
    refused(
        create(tessellated(3, &EVALUATION.replace("float", "int"))?),
        "the tessellation control shader writes Float",
    );
    refused(create(of_points(&SPLIT.replace("location = 0) in", "location = 2) in"))?), "the geometry shader reads");
    refused(create(patches.geometry(&glsl("geom", SPLIT).geometry("main")?)), "Points");
    refused(create(split.clone().topology(vk::PrimitiveTopology::TRIANGLE_LIST)), "Points");
    let adjacent = of_points(&SPLIT.replace("(points) in", "(lines_adjacency) in"))?;
    create(adjacent.clone().topology(vk::PrimitiveTopology::LINE_STRIP_WITH_ADJACENCY))?;
    refused(create(adjacent.topology(vk::PrimitiveTopology::LINE_STRIP)), "takes LinesAdjacency");
    refused(create(split.clone().rasterize_stream(Some(4))), "stream 4");
    refused(create(numbered()?.rasterize_stream(Some(1))), "stream 1");
    let buffer = device.create_buffer(16)?;
    let capture = |pass: &mut RenderPass| pass.capture(&[&buffer], |pass| pass.draw(0..1, 0..1));
    refused(draw(&device, &split, 1, capture), "capture buffer 1, but there are 1");
    Ok(())
}
