//! The images that a render pass draws to, and their checks.

use super::Recorder;
use crate::hazard::{Role, Scope};
use crate::name::about;
use crate::pipeline::scalar_of;
use crate::{Error, Image, Result, ensure, raw, vk};
use gpu_core::format::Format;
use gpu_shader::interface::Scalar;

#[derive(Clone, Copy, Debug)]
enum Clear {
    Float([f32; 4]),
    Integer([u32; 4]),
    DepthStencil(f32, u8),
}

/// An image that a pass draws to. By default its contents are kept before and stored after.
///
/// A primitive goes to the layer that its shaders name, or else to the first.
#[derive(Clone, Debug)]
#[must_use]
pub struct Attachment {
    image: Image,
    clear: Option<Clear>,
    store: bool,
    resolve: Option<Image>,
}

impl Attachment {
    /// Draws to the first level of `image`.
    pub fn new(image: &Image) -> Self {
        Self { image: image.first_level(), clear: None, store: true, resolve: None }
    }

    /// Starts from this colour, which is linear even in an sRGB image.
    pub fn clear(self, color: impl Into<[f32; 4]>) -> Self {
        Self { clear: Some(Clear::Float(color.into())), ..self }
    }

    /// Starts an integer image from these bits.
    pub fn clear_integer(self, bits: impl Into<[u32; 4]>) -> Self {
        Self { clear: Some(Clear::Integer(bits.into())), ..self }
    }

    /// Starts from this depth and this stencil, whichever the image has.
    pub fn clear_depth_stencil(self, depth: f32, stencil: u8) -> Self {
        Self { clear: Some(Clear::DepthStencil(depth, stencil)), ..self }
    }

    /// Says that nothing needs the contents after the pass, which saves storing them. They are then unspecified.
    pub fn discard(self) -> Self {
        Self { store: false, ..self }
    }

    /// Averages the samples of a colour attachment into `image` at the end.
    pub fn resolve_to(self, image: &Image) -> Self {
        Self { resolve: Some(image.first_level()), ..self }
    }

    fn clear_value(&self) -> Result<raw::ClearValue> {
        let format = self.image.table_format();
        let color = (format.aspects() == vk::ImageAspectFlags::COLOR).then(|| scalar_of(format));
        match (self.clear, color) {
            (None, _) => Ok([0; 4]),
            (Some(Clear::Float(color)), Some(Scalar::Float)) => Ok(color.map(f32::to_bits)),
            (Some(Clear::Integer(bits)), Some(Scalar::Uint | Scalar::Sint)) => Ok(bits),
            (Some(Clear::DepthStencil(depth, stencil)), None) => {
                ensure!((0.0..=1.0).contains(&depth), "the clear depth {depth} is not between 0 and 1");
                Ok([depth.to_bits(), stencil.into(), 0, 0])
            }
            (Some(clear), _) => Err(Error::Invalid(format!("{format:?} cannot be cleared to {clear:?}"))),
        }
    }

    fn check(&self, is_color: bool, samples: u32) -> Result<()> {
        use vk::FormatFeatureFlags as Feature;
        let (format, own) = (self.image.table_format(), self.image.samples());
        let (feature, role) = match is_color {
            true => (Feature::COLOR_ATTACHMENT, "colour"),
            false => (Feature::DEPTH_STENCIL_ATTACHMENT, "depth and stencil"),
        };
        ensure!(format.image_features().contains(feature), "{format:?} cannot be a {role} attachment");
        ensure!(own == samples, "one pass has attachments of {samples} and of {own} samples");
        if let Some(target) = &self.resolve {
            ensure!(is_color && own > 1, "only a multisampled colour attachment can be resolved");
            let (to, count) = (target.table_format(), target.samples());
            ensure!((to, count) == (format, 1), "{format:?} cannot be resolved to {to:?} with {count} samples");
        }
        Ok(())
    }
}

/// The attachments of a render pass. All have one size, one layer count and one sample count.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RenderPassDesc {
    colors: Vec<Attachment>,
    depth_stencil: Option<Attachment>,
    pub(super) label: Option<String>,
}

impl RenderPassDesc {
    /// No attachments so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a colour attachment. Their locations count from 0.
    pub fn color(mut self, attachment: Attachment) -> Self {
        self.colors.push(attachment);
        self
    }

    /// Gives the pass a label, which errors and the trace show.
    pub fn labelled(self, label: &str) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// The depth and stencil attachment.
    pub fn depth_stencil(self, attachment: Attachment) -> Self {
        Self { depth_stencil: Some(attachment), ..self }
    }
}

/// What the draws of a pass are checked against.
pub(super) struct Targets {
    pub extent: vk::Extent2D,
    pub colors: Vec<Format>,
    pub depth_stencil: vk::ImageAspectFlags,
}

impl Recorder {
    pub(super) fn begin_pass(&mut self, desc: &RenderPassDesc, scope: &mut Scope) -> Result<Targets> {
        let attachments = || desc.colors.iter().chain(&desc.depth_stencil);
        let Some(first) = attachments().next() else { return Err(Error::Invalid("a pass has no attachment".into())) };
        let ([width, height, _], layers) = (first.image.extent(), first.image.layer_count());
        let (mut views, mut descs, mut clears) = (Vec::new(), Vec::new(), Vec::new());
        let mut add = |image: &Image, clear: Option<raw::ClearValue>, store: bool| {
            self.use_image(image)?;
            let size = image.extent();
            let own = image.layer_count();
            let name = &image.name;
            ensure!(
                own == layers,
                "one pass has attachments of {layers} and of {own} layers; see `Image::layers`{name}"
            );
            ensure!(
                size == [width, height, 1],
                "an attachment of {size:?} texels is in a pass of {width}x{height}{name}"
            );
            scope.add(image.region(), Role::Attachment)?;
            views.push(image.raw_view()?);
            clears.push(clear.unwrap_or_default());
            let (format, clear) = (image.table_format(), clear.is_some());
            descs.push(raw::AttachmentDesc { format, clear, store, clear_stencil: clear, store_stencil: store });
            Ok(descs.len() as u32 - 1)
        };
        let mut subpass = raw::SubpassDesc::default();
        for (location, attachment) in attachments().enumerate() {
            let is_color = location < desc.colors.len();
            let clear = about(&[&attachment.image.name], || {
                attachment.check(is_color, first.image.samples())?;
                Ok(attachment.clear.and(Some(attachment.clear_value()?)))
            })?;
            let index = Some(add(&attachment.image, clear, attachment.store)?);
            if is_color {
                subpass.colors.push(index);
                subpass.resolves.push(attachment.resolve.as_ref().map(|image| add(image, None, true)).transpose()?);
            } else {
                subpass.depth_stencil = index;
            }
        }
        let extent = vk::Extent2D { width, height };
        let (render_pass, framebuffer) =
            (raw::RenderPass::new(&descs, &[subpass])?, raw::Framebuffer::new(views.iter(), layers)?);
        self.recording.commands.begin_render_pass(&render_pass, &framebuffer, extent.into(), &clears)?;
        let format = |attachment: &Attachment| attachment.image.table_format();
        let depth_stencil = desc.depth_stencil.as_ref().map(format).map(Format::aspects).unwrap_or_default();
        Ok(Targets { extent, colors: desc.colors.iter().map(format).collect(), depth_stencil })
    }
}
