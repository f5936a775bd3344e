//! Plays a scene: keeps its clock, its camera and the images that it is drawn to.

use crate::camera::Camera;
use crate::scene::{Frame, Scene};
use glam::Vec4;
use gpu_api::{Attachment, Buffer, DescriptorSet, Device, Image, ImageDesc, RenderPassDesc, Result, TileCost, vk};
use std::path::Path;

/// The byte order of a window's pixels. Shaders apply the display curve themselves.
const COLOR_FORMAT: vk::Format = vk::Format::B8G8R8A8_UNORM;
/// The bytes of `View` in `view.wgsl`.
const VIEW_BYTES: u64 = 128;

struct Canvas {
    size: [u32; 2],
    color: Image,
    targets: RenderPassDesc,
    /// The rows of `color`, tightly packed.
    pixels: Buffer,
}

impl Canvas {
    fn new(device: &Device, size @ [width, height]: [u32; 2], samples: u32) -> Result<Self> {
        let image = |format, samples| device.create_image(&ImageDesc::new_2d(format, width, height).samples(samples));
        let color = image(COLOR_FORMAT, 1)?;
        let attachment = match samples {
            1 => Attachment::new(&color),
            _ => Attachment::new(&image(COLOR_FORMAT, samples)?).discard().resolve_to(&color),
        };
        let depth = Attachment::new(&image(vk::Format::D32_SFLOAT, samples)?).clear_depth_stencil(1.0, 0).discard();
        let targets = RenderPassDesc::new().color(attachment.clear(Vec4::W)).depth_stencil(depth);
        Ok(Self { size, color, targets, pixels: device.create_buffer(u64::from(width) * u64::from(height) * 4)? })
    }
}

/// A scene in motion.
pub struct Player {
    device: Device,
    scene: Box<dyn Scene>,
    pub(crate) camera: Camera,
    /// The last frame's tiles, while they are shown.
    pub(crate) tile_costs: Option<Vec<TileCost>>,
    seconds: f64,
    canvas: Canvas,
    view: Buffer,
    view_set: DescriptorSet,
}

impl Player {
    /// Stands at the start of `scene`, with frames of `size` pixels.
    pub fn new(device: &Device, scene: Box<dyn Scene>, size: [u32; 2]) -> Result<Self> {
        let (canvas, view) = (Canvas::new(device, size, scene.samples())?, device.create_buffer(VIEW_BYTES)?);
        let view_set = device.descriptor_set().buffer(0, &view).build()?;
        Ok(Self {
            device: device.clone(),
            camera: scene.camera(),
            tile_costs: None,
            scene,
            seconds: 0.0,
            canvas,
            view,
            view_set,
        })
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        self.canvas.size
    }

    pub(crate) fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        if size != self.canvas.size {
            self.canvas = Canvas::new(&self.device, size, self.scene.samples())?;
        }
        Ok(())
    }

    /// Moves `step` seconds on, and draws that frame to its end.
    pub fn draw(&mut self, step: f32) -> Result<()> {
        self.seconds += f64::from(step);
        let ([width, height], seconds, eye) = (self.canvas.size, self.seconds as f32, self.camera.eye());
        let aspect = width as f32 / height as f32;
        let matrix = self.camera.view_projection(aspect);
        let rays = self.camera.rays(aspect).map(|ray| ray.extend(0.0));
        let view = [[0, 1, 2, 3].map(|i| matrix.col(i)), [rays[0], rays[1], rays[2], eye.extend(seconds)]];

        let mut recorder = self.device.record();
        recorder.update_buffer(&self.view, &view)?;
        recorder.bind_set(0, &self.view_set)?;
        let Canvas { size, ref targets, .. } = self.canvas;
        self.scene.record(&mut recorder, &Frame { targets, size, to_clip: matrix, eye, seconds, step })?;
        recorder.copy_image_to_buffer(&self.canvas.color, &self.canvas.pixels)?;
        let commands = recorder.finish()?;
        match &mut self.tile_costs {
            Some(costs) => self.device.profile_tiles(&commands).map(|new| *costs = new),
            None => self.device.submit(&commands)?.wait(),
        }
    }

    /// The last frame, as `0xAARRGGBB`.
    pub fn read_pixels(&self, pixels: &mut [u32]) -> Result<()> {
        self.canvas.pixels.read_into(pixels)
    }

    /// Saves the last frame.
    pub fn save_png(&self, path: &Path) -> std::io::Result<()> {
        self.canvas.color.save_png(path)
    }
}
