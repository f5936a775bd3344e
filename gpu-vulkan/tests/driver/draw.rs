//! Render passes and draws.

use crate::gpu::*;
use crate::pipeline::*;
use ash::vk;

/// Cleared attachments, and a triangle that covers them.
pub struct Scene {
    pub gpu: Gpu,
    images: Vec<Image>,
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    layout: vk::PipelineLayout,
    vertices: Buffer,
}

fn reference(attachment: u32) -> [vk::AttachmentReference; 1] {
    [vk::AttachmentReference { attachment, layout: GENERAL }]
}

impl Scene {
    /// Only the last attachment is stored.
    fn new(samples: &[u32], subpasses: &[vk::SubpassDescription]) -> Self {
        let gpu = Gpu::new();
        let images: Vec<_> = samples.iter().map(|samples| gpu.image(RGBA8, *samples)).collect();
        let describe = |image: &Image| {
            let info = vk::AttachmentDescription::default().format(image.format).samples(image.samples);
            info.load_op(vk::AttachmentLoadOp::CLEAR).store_op(vk::AttachmentStoreOp::DONT_CARE).final_layout(GENERAL)
        };
        let mut attachments: Vec<_> = images.iter().map(describe).collect();
        attachments.last_mut().unwrap().store_op = vk::AttachmentStoreOp::STORE;
        let views: Vec<_> = images.iter().map(|image| image.view).collect();
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(subpasses);
        let pass = unsafe { make!(gpu, create_render_pass, destroy_render_pass, info) };
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
        let framebuffer =
            unsafe { make!(gpu, create_framebuffer, destroy_framebuffer, info.width(SIDE).height(SIDE).layers(1)) };
        let vertices = gpu.buffer(&[9.0, 9.0, -1.0, -1.0, 3.0, -1.0, -1.0, 3.0].map(f32::to_bits));
        Self { layout: gpu.set(&[]).0, gpu, images, pass, framebuffer, vertices }
    }

    pub fn simple() -> Self {
        Self::new(&[1], &[vk::SubpassDescription::default().color_attachments(&reference(0))])
    }

    pub fn plan(&self, subpass: u32) -> Plan<'static> {
        let (samples, dynamic) = (self.images[0].samples, &[vk::DynamicState::SCISSOR]);
        Plan { pass: self.pass, subpass, samples, dynamic, ..Plan::new(&self.gpu, self.layout) }
    }

    /// Binds all that a draw of vertices 1 to 3 needs to paint the first `width` columns.
    pub fn bind(&self, commands: vk::CommandBuffer, subpass: u32, width: u32, color: u32) {
        let vk = &self.gpu.vk;
        push_color(&self.gpu, commands, self.layout, color);
        unsafe {
            vk.cmd_set_scissor(commands, 0, &[EXTENT.width(width).into()]);
            vk.cmd_bind_pipeline(commands, GRAPHICS, self.plan(subpass).create(&self.gpu).unwrap());
            vk.cmd_bind_vertex_buffers(commands, 0, &[self.vertices.vk], &[0]);
        }
    }

    pub fn paint(&self, commands: vk::CommandBuffer, subpass: u32, width: u32, color: u32) {
        self.bind(commands, subpass, width, color);
        unsafe { self.gpu.vk.cmd_draw(commands, 3, 1, 1, 0) };
    }

    /// Covers the subpass with a shader whose `color` is `expression`, of the first attachment as the input `first`.
    fn paint_from_input(&self, commands: vk::CommandBuffer, subpass: u32, input_type: &str, expression: &str) {
        let source = format!(
            "layout(input_attachment_index = 0, binding = 0) uniform {input_type} first;
            layout(location = 0) out vec4 color;
            void main() {{ color = {expression}; }}"
        );
        let (vk, kind) = (&self.gpu.vk, vk::DescriptorType::INPUT_ATTACHMENT);
        let (layout, set) = self.gpu.set(&[kind]);
        let plan =
            Plan { layout, ..self.plan(subpass) }.with(&self.gpu, vk::ShaderStageFlags::FRAGMENT, "frag", &source);
        let pipeline = plan.create(&self.gpu).unwrap();
        let image = [vk::DescriptorImageInfo::default().image_view(self.images[0].view).image_layout(GENERAL)];
        let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(kind).image_info(&image);
        self.bind(commands, subpass, SIDE, 0);
        unsafe {
            vk.update_descriptor_sets(&[write], &[]);
            vk.cmd_bind_pipeline(commands, GRAPHICS, pipeline);
            vk.cmd_bind_descriptor_sets(commands, GRAPHICS, layout, 0, &[set], &[]);
            vk.cmd_draw(commands, 3, 1, 1, 0);
        }
    }

    /// Runs the render pass, cleared to blue, and reads the last attachment.
    pub fn render(
        &self,
        contents: vk::SubpassContents,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Vec<u32> {
        let clears =
            vec![vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 1.0, 1.0] } }; self.images.len()];
        let info = vk::RenderPassBeginInfo::default().render_pass(self.pass).framebuffer(self.framebuffer);
        self.gpu.run(|vk, commands| unsafe {
            vk.cmd_begin_render_pass(commands, &info.render_area(EXTENT.into()).clear_values(&clears), contents);
            record(vk, commands);
            vk.cmd_end_render_pass(commands);
        });
        self.gpu.read(*self.images.last().unwrap())
    }
}

pub const INLINE: vk::SubpassContents = vk::SubpassContents::INLINE;

#[test]
fn each_draw_keeps_its_own_scissor_and_constants() {
    let scene = Scene::simple();
    let pixels = scene.render(INLINE, |_, commands| {
        scene.paint(commands, 0, SIDE, RED);
        scene.paint(commands, 0, 3, GREEN);
    });
    assert_eq!(pixels, columns(3, GREEN, RED));
}

#[test]
fn indexed_indirect_draws_follow_their_stride() {
    let scene = Scene::simple();
    let indices = scene.gpu.buffer(&[0, 0x0002_0000, 0x0004_0003]);
    let draws = scene.gpu.buffer(&[0, 0, 0, 0, 0, 99, 3, 1, 1, -1i32 as u32, 0]);
    let pixels = scene.render(INLINE, |vk, commands| unsafe {
        scene.bind(commands, 0, 5, RED);
        vk.cmd_bind_index_buffer(commands, indices.vk, 4, vk::IndexType::UINT16);
        vk.cmd_draw_indexed_indirect(commands, draws.vk, 0, 2, 24);
    });
    assert_eq!(pixels, columns(5, RED, BLUE));
}

#[test]
fn a_second_subpass_keeps_the_samples_of_the_first_and_resolves_them() {
    let (color, resolve) = (reference(0), reference(1));
    let first = vk::SubpassDescription::default().color_attachments(&color);
    let scene = Scene::new(&[4, 1], &[first, first.resolve_attachments(&resolve)]);
    let pixels = scene.render(INLINE, |vk, commands| unsafe {
        scene.paint(commands, 0, SIDE, RED);
        vk.cmd_next_subpass(commands, INLINE);
        scene.paint(commands, 1, 2, GREEN);
    });
    assert_eq!(pixels, columns(2, GREEN, RED));
}

#[test]
fn a_second_subpass_reads_the_unstored_output_of_the_first() {
    let [first, second, resolve] = [0, 1, 2].map(reference);
    let writing = vk::SubpassDescription::default().color_attachments(&first);
    let reading = writing.color_attachments(&second).input_attachments(&first);
    let cases = [
        (&[1, 1][..], reading, "subpassInput", "subpassLoad(first).gbra"),
        (&[4, 4, 1], reading.resolve_attachments(&resolve), "subpassInputMS", "subpassLoad(first, 3).gbra"),
    ];
    for (samples, reading, input_type, expression) in cases {
        let scene = Scene::new(samples, &[writing, reading]);
        let pixels = scene.render(INLINE, |vk, commands| unsafe {
            scene.paint(commands, 0, 3, GREEN);
            vk.cmd_next_subpass(commands, INLINE);
            scene.paint_from_input(commands, 1, input_type, expression);
        });
        assert_eq!(pixels, columns(3, RED, GREEN), "{input_type}");
    }
}

#[test]
fn a_subpass_reads_its_own_clear_and_after_a_barrier_its_own_draws() {
    let own = reference(0);
    let scene = Scene::new(&[1], &[vk::SubpassDescription::default().color_attachments(&own).input_attachments(&own)]);
    let barrier = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE);
    let barriers = [barrier.dst_access_mask(vk::AccessFlags::INPUT_ATTACHMENT_READ)];
    let (from, to) = (vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT, vk::PipelineStageFlags::FRAGMENT_SHADER);
    let pixels = scene.render(INLINE, |vk, commands| unsafe {
        let wait = || vk.cmd_pipeline_barrier(commands, from, to, vk::DependencyFlags::BY_REGION, &barriers, &[], &[]);
        scene.paint_from_input(commands, 0, "subpassInput", "subpassLoad(first).gbra");
        wait();
        scene.paint(commands, 0, 3, RED);
        wait();
        scene.paint_from_input(commands, 0, "subpassInput", "subpassLoad(first).gbra");
    });
    assert_eq!(pixels, columns(3, BLUE, RED));
}

#[test]
fn a_secondary_buffer_draws_and_clears_in_its_callers_pass() {
    let scene = Scene::simple();
    let inherited = vk::CommandBufferInheritanceInfo::default().render_pass(scene.pass);
    let secondary = scene.gpu.record(Some(inherited), |vk, commands| unsafe {
        scene.paint(commands, 0, SIDE, RED);
        let clear = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        vk.cmd_clear_attachments(
            commands,
            &[clear],
            &[vk::ClearRect::default().rect(EXTENT.width(6).into()).layer_count(1)],
        );
    });
    let pixels = scene.render(vk::SubpassContents::SECONDARY_COMMAND_BUFFERS, |vk, commands| unsafe {
        vk.cmd_execute_commands(commands, &[secondary.unwrap()]);
    });
    assert_eq!(pixels, columns(6, 0, RED));
}

#[test]
fn occlusion_queries_count_their_own_draws() {
    let scene = Scene::simple();
    let (pool, mut counts) = (scene.gpu.queries(vk::QueryType::OCCLUSION, 2), [0u32; 2]);
    unsafe {
        scene.gpu.run(|vk, commands| vk.cmd_reset_query_pool(commands, pool, 0, 2));
        scene.render(INLINE, |vk, commands| {
            for (query, width) in [(0, 3), (1, 5)] {
                vk.cmd_begin_query(commands, pool, query, vk::QueryControlFlags::PRECISE);
                scene.paint(commands, 0, width, RED);
                vk.cmd_end_query(commands, pool, query);
                scene.paint(commands, 0, SIDE, GREEN);
            }
        });
        scene.gpu.vk.get_query_pool_results(pool, 0, &mut counts, Default::default()).unwrap();
    }
    assert_eq!(counts, [3 * SIDE, 5 * SIDE]);
}

#[test]
fn timestamps_in_a_pass_rise_past_each_draw() {
    // There are more of them than may cut a pass.
    const COUNT: u32 = 30;
    let scene = Scene::simple();
    let pool = scene.gpu.queries(vk::QueryType::TIMESTAMP, COUNT);
    let mut times = [0u64; COUNT as usize];
    unsafe {
        scene.gpu.run(|vk, commands| vk.cmd_reset_query_pool(commands, pool, 0, COUNT));
        scene.render(INLINE, |vk, commands| {
            for query in 0..COUNT {
                vk.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query);
                scene.paint(commands, 0, SIDE, RED);
            }
        });
        scene.gpu.vk.get_query_pool_results(pool, 0, &mut times, vk::QueryResultFlags::TYPE_64).unwrap();
    }
    assert!(times.is_sorted_by(|earlier, later| earlier < later), "{times:?}");
}

#[test]
fn an_imageless_framebuffer_takes_its_view_at_the_start_of_the_pass() {
    let scene = Scene::simple();
    let info =
        vk::FramebufferCreateInfo::default().render_pass(scene.pass).flags(vk::FramebufferCreateFlags::IMAGELESS);
    let framebuffer =
        unsafe { make!(scene.gpu, create_framebuffer, destroy_framebuffer, info.attachment_count(1).layers(1)) };
    let (image, clears) = (scene.gpu.image(RGBA8, 1), [Default::default()]);
    let views = [image.view];
    let mut given = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
    let info =
        vk::RenderPassBeginInfo::default().render_pass(scene.pass).framebuffer(framebuffer).push_next(&mut given);
    scene.gpu.run(|vk, commands| unsafe {
        vk.cmd_begin_render_pass2(
            commands,
            &info.render_area(EXTENT.into()).clear_values(&clears),
            &Default::default(),
        );
        scene.paint(commands, 0, 3, RED);
        vk.cmd_end_render_pass2(commands, &Default::default());
    });
    assert_eq!(scene.gpu.read(image), columns(3, RED, 0));
}

#[test]
fn a_counted_draw_stops_at_its_count_and_at_the_end_of_its_buffer() {
    let scene = Scene::simple();
    let (draws, counts) = (scene.gpu.buffer(&[0, 0, 0, 0, 3, 1, 1, 0]), scene.gpu.buffer(&[1, u32::MAX]));
    let pixels = scene.render(INLINE, |vk, commands| unsafe {
        for (count_offset, width) in [(0, SIDE), (4, 2)] {
            scene.bind(commands, 0, width, RED);
            vk.cmd_draw_indirect_count(commands, draws.vk, 0, counts.vk, count_offset, u32::MAX, 16);
        }
    });
    assert_eq!(pixels, columns(2, RED, BLUE));
}

#[test]
fn a_condition_skips_draws_and_clears() {
    let (scene, inverted) = (Scene::simple(), vk::ConditionalRenderingFlagsEXT::INVERTED);
    let words = scene.gpu.buffer(&[0, 1 << 31]);
    let conditions = ash::ext::conditional_rendering::Device::new(&scene.gpu.instance, &scene.gpu.vk);
    for (offset, flags, happens) in
        [(0, Default::default(), false), (4, Default::default(), true), (0, inverted, true), (4, inverted, false)]
    {
        let info = vk::ConditionalRenderingBeginInfoEXT::default().buffer(words.vk).offset(offset).flags(flags);
        let clear = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let pixels = scene.render(INLINE, |vk, commands| unsafe {
            (conditions.fp().cmd_begin_conditional_rendering_ext)(commands, &info);
            vk.cmd_clear_attachments(
                commands,
                &[clear],
                &[vk::ClearRect::default().rect(EXTENT.into()).layer_count(1)],
            );
            scene.paint(commands, 0, 3, RED);
            (conditions.fp().cmd_end_conditional_rendering_ext)(commands);
        });
        assert_eq!(pixels, if happens { columns(3, RED, 0) } else { columns(0, RED, BLUE) });
    }
}

#[test]
fn many_draws_take_their_own_offsets_or_a_common_one() {
    let scene = Scene::simple();
    let indices = scene.gpu.buffer(&[0, 1, 2]);
    let many = ash::ext::multi_draw::Device::new(&scene.gpu.instance, &scene.gpu.vk);
    let draws =
        [50, 1].map(|vertex_offset| vk::MultiDrawIndexedInfoEXT { first_index: 0, index_count: 3, vertex_offset });
    let pixels = scene.render(INLINE, |vk, commands| unsafe {
        vk.cmd_bind_index_buffer(commands, indices.vk, 0, vk::IndexType::UINT32);
        for (count, common, width, color) in [(2, std::ptr::null(), SIDE, RED), (1, std::ptr::from_ref(&1), 2, GREEN)] {
            scene.bind(commands, 0, width, color);
            (many.fp().cmd_draw_multi_indexed_ext)(commands, count, draws.as_ptr(), 1, 0, 12, common);
        }
    });
    assert_eq!(pixels, columns(2, GREEN, RED));
}

#[test]
fn a_linked_pipeline_takes_each_state_from_the_library_that_owns_it() {
    use vk::GraphicsPipelineLibraryFlagsEXT as Parts;
    let scene = Scene::simple();
    let library = |parts, plan| Plan { parts, ..plan }.create(&scene.gpu).unwrap();
    // Neither discarding nor a dynamic viewport is the vertex input's to say.
    let input = Plan { discards: true, dynamic: &[vk::DynamicState::VIEWPORT], ..scene.plan(0) };
    let inner = [library(Parts::VERTEX_INPUT_INTERFACE, input), library(Parts::FRAGMENT_SHADER, scene.plan(0))];
    let libraries = [
        library(Parts::FRAGMENT_OUTPUT_INTERFACE, Plan { libraries: &inner, ..scene.plan(0) }),
        library(Parts::PRE_RASTERIZATION_SHADERS, scene.plan(0)),
    ];
    let linked = Plan { libraries: &libraries, ..Plan::default() }.create(&scene.gpu).unwrap();
    let pixels = scene.render(INLINE, |vk, commands| unsafe {
        scene.bind(commands, 0, 3, RED);
        vk.cmd_bind_pipeline(commands, GRAPHICS, linked);
        vk.cmd_draw(commands, 3, 1, 1, 0);
    });
    assert_eq!(pixels, columns(3, RED, BLUE));
    assert!(Plan { libraries: &libraries[..1], ..Plan::default() }.create(&scene.gpu).is_err());
    assert!(
        scene.gpu.record(None, |vk, commands| unsafe { vk.cmd_bind_pipeline(commands, GRAPHICS, inner[0]) }).is_err()
    );
}
