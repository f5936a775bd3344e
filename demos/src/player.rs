//! Plays a scene: keeps its clock, its camera and the images that it is drawn to.

use crate::camera::{Camera, Viewpoint};
use crate::picture::PictureFile;
use crate::scene::{Frame, Scene};
use anyhow::Result;
use glam::Vec4;
use gpu_api::{Attachment, Buffer, DescriptorSet, Device, Image, ImageDesc, RenderPassDesc, TileCost, vk};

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
    fn new(device: &Device, size @ [width, height]: [u32; 2], scene: &dyn Scene) -> Result<Self> {
        let (color_format, samples) = (scene.color_format(), scene.samples());
        let image = |format, samples| device.create_image(&ImageDesc::new_2d(format, width, height).samples(samples));
        let color = image(color_format, 1)?;
        let attachment = match samples {
            1 => Attachment::new(&color),
            _ => Attachment::new(&image(color_format, samples)?).discard().resolve_to(&color),
        };
        let depth = Attachment::new(&image(vk::Format::D32_SFLOAT, samples)?).clear_depth_stencil(1.0, 0).discard();
        let targets = RenderPassDesc::new().color(attachment.clear(Vec4::W)).depth_stencil(depth);
        Ok(Self { size, color, targets, pixels: device.create_buffer(u64::from(width) * u64::from(height) * 4)? })
    }
}

/// How a scene is seen.
#[derive(Clone, Copy)]
struct Seat {
    camera: Camera,
    /// The scene's own camera, which takes the place of the other.
    own: Option<usize>,
}

impl Seat {
    fn first_of(scene: &mut dyn Scene, [width, height]: [u32; 2], angles: Option<[f32; 2]>) -> Self {
        let mut camera = scene.camera();
        if let Some([yaw, pitch]) = angles {
            camera.turn_to(yaw, pitch);
        }
        camera.frame(scene.outline(), width as f32 / height as f32);
        Self { camera, own: scene.own_cameras().and_then(|cameras| cameras.first()) }
    }
}

/// A scene in motion.
pub struct Player {
    device: Device,
    scene: Box<dyn Scene>,
    seat: Seat,
    first_seat: Seat,
    /// The last frame's tiles, while they are shown.
    pub(crate) tile_costs: Option<Vec<TileCost>>,
    seconds: f64,
    /// Time that the scene has not yet been told of.
    skipped: f32,
    last_viewpoint: Option<Viewpoint>,
    canvas: Canvas,
    view: Buffer,
    view_set: DescriptorSet,
}

impl Player {
    /// Stands at the start of `scene`, with frames of `size` pixels.
    pub fn new(device: &Device, mut scene: Box<dyn Scene>, size: [u32; 2]) -> Result<Self> {
        let (canvas, view) = (Canvas::new(device, size, &*scene)?, device.create_buffer(VIEW_BYTES)?);
        let (view_set, seat) =
            (device.descriptor_set().buffer(0, &view).build()?, Seat::first_of(&mut *scene, size, None));
        Ok(Self {
            device: device.clone(),
            scene,
            seat,
            first_seat: seat,
            tile_costs: None,
            seconds: 0.0,
            skipped: 0.0,
            last_viewpoint: None,
            canvas,
            view,
            view_set,
        })
    }

    /// Starts that much later.
    pub fn skip(&mut self, seconds: f32) {
        self.skipped += seconds;
    }

    /// Starts on the camera that orbits, at this yaw and pitch in radians, and `zoom` times as near.
    pub fn aim(&mut self, angles: Option<[f32; 2]>, zoom: f32) {
        self.first_seat = Seat { own: None, ..Seat::first_of(&mut *self.scene, self.canvas.size, angles) };
        self.first_seat.camera.magnify(zoom);
        self.reset_camera();
    }

    /// The camera that orbits, for the user to move. It takes over from one of the scene's own.
    pub(crate) fn camera(&mut self) -> &mut Camera {
        if let (Some(_), Some(viewpoint)) = (self.seat.own.take(), &self.last_viewpoint) {
            self.seat.camera.take_over(viewpoint);
        }
        &mut self.seat.camera
    }

    pub(crate) fn reset_camera(&mut self) {
        self.seat = self.first_seat;
    }

    /// Goes through the scene's own cameras, and then to the one that orbits.
    pub(crate) fn next_camera(&mut self) {
        let count = self.scene.own_cameras().map_or(0, |cameras| cameras.count());
        let next = self.seat.own.map_or(0, |camera| camera + 1);
        self.seat = Seat { own: Some(next).filter(|next| *next < count), ..self.first_seat };
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn is_changing(&self) -> bool {
        self.scene.is_changing()
    }

    /// The frames that it takes to make a finished picture.
    pub fn frames_to_settle(&self) -> u32 {
        self.scene.frames_to_settle()
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        self.canvas.size
    }

    pub(crate) fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        if size != self.canvas.size {
            self.canvas = Canvas::new(&self.device, size, &*self.scene)?;
        }
        Ok(())
    }

    /// Moves `step` seconds on, and draws that frame to its end.
    pub fn draw(&mut self, step: f32) -> Result<()> {
        let step = step + std::mem::take(&mut self.skipped);
        self.seconds += f64::from(step);
        let (size, targets, seconds) = (self.canvas.size, &self.canvas.targets, self.seconds as f32);
        let aspect = size[0] as f32 / size[1] as f32;
        let viewpoint = match self.seat.own.zip(self.scene.own_cameras()) {
            Some((camera, cameras)) => cameras.viewpoint(camera, seconds, aspect)?,
            None => self.seat.camera.viewpoint(aspect),
        };
        let Viewpoint { to_clip, eye, rays } = *self.last_viewpoint.insert(viewpoint);
        let [right, up, forward] = rays.map(|ray| ray.extend(0.0));
        let view = [[0, 1, 2, 3].map(|i| to_clip.col(i)), [right, up, forward, eye.extend(seconds)]];

        let mut recorder = self.device.record();
        recorder.update_buffer(&self.view, &view)?;
        recorder.bind_set(0, &self.view_set)?;
        self.scene.record(&mut recorder, &Frame { targets, size, to_clip, eye, seconds, step })?;
        recorder.copy_image_to_buffer(&self.canvas.color, &self.canvas.pixels)?;
        let commands = recorder.finish()?;
        match &mut self.tile_costs {
            Some(costs) => *costs = self.device.profile_tiles(&commands)?,
            None => self.device.submit(&commands)?.wait()?,
        }
        Ok(())
    }

    /// The last frame, as `0xAARRGGBB`.
    pub fn read_pixels(&self, pixels: &mut [u32]) -> Result<()> {
        Ok(self.canvas.pixels.read_into(pixels)?)
    }

    /// Saves the last frame.
    pub fn save(&self, file: &PictureFile) -> Result<()> {
        file.write(self.canvas.size, self.canvas.pixels.read()?)
    }
}
