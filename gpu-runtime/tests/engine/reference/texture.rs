//! A random texture, and sampling as "Image Operations" in the Vulkan specification describes it.

use super::codec::Codec;
use super::{compare, is_among};
use crate::harness::{Image, SmallRng, from_fn, upload, vk};
use vk::SamplerAddressMode as Mode;

/// The driver's `subTexelPrecisionBits` and `mipmapPrecisionBits`, as a fraction.
const PRECISION: f64 = 1.0 / 256.0;

pub type Color = [f64; 4];

pub struct Level {
    /// The third axis is depth or layers.
    pub extent: [u32; 3],
    pub texels: Vec<Color>,
}

impl Level {
    pub fn at(&self, [x, y, z]: [u32; 3]) -> Color {
        self.texels[((z * self.extent[1] + y) * self.extent[0] + x) as usize]
    }
}

pub struct Texture {
    pub image: Image,
    pub codec: Codec,
    pub levels: Vec<Level>,
}

/// The operands of one image instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lookup {
    /// How many of the coordinates count.
    pub axes: usize,
    pub at: [f64; 3],
    pub offset: [i64; 3],
    pub layer: u32,
    /// Before the sampler's bias and clamp.
    pub lod: f64,
    pub reference: Option<f64>,
}

/// The ends of the precision around `x`, and the place between them that is nearest to a whole number plus `bend`.
/// A filter is linear between its bends, so its extremes are among these.
fn around(x: f64, bend: f64) -> [f64; 3] {
    [x - PRECISION, ((x - bend).round() + bend).clamp(x - PRECISION, x + PRECISION), x + PRECISION]
}

/// `None` in the border.
fn wrap(mode: Mode, i: i64, size: i64) -> Option<u32> {
    let mirror = |n: i64| if n >= 0 { n } else { -(1 + n) };
    let wrapped = match mode {
        Mode::REPEAT => i.rem_euclid(size),
        Mode::MIRRORED_REPEAT => size - 1 - mirror(i.rem_euclid(2 * size) - size),
        Mode::CLAMP_TO_EDGE => i.clamp(0, size - 1),
        Mode::CLAMP_TO_BORDER => i,
        _ => mirror(i).clamp(0, size - 1),
    };
    (0..size).contains(&wrapped).then_some(wrapped as u32)
}

impl Texture {
    /// Its floats lie between -1 and 1, so that one tolerance serves every format.
    pub fn random(rng: &mut SmallRng, format: vk::Format, extent: [u32; 3], levels: u32, layers: u32) -> Self {
        let (image, codec) = (Image::shaped(format, extent, levels, layers, 1), Codec::new(format));
        let level = |level| {
            let (surface, is_integer) = (image.level(level), codec.scalar() != "f32");
            let count = surface.extent().iter().product::<u32>() as usize;
            let bytes = codec.random(rng, count, |x| is_integer || x.abs() <= 1.0);
            upload(surface, &bytes);
            Level { extent: surface.extent(), texels: codec.decode_all(&bytes) }
        };
        Self { levels: (0..levels).map(level).collect(), image, codec }
    }

    /// The texel at integer coordinates, after wrapping, the border and the comparison.
    pub fn texel(&self, info: &vk::SamplerCreateInfo, lookup: &Lookup, level: usize, at: [i64; 3]) -> Color {
        let (level, modes) = (&self.levels[level], [info.address_mode_u, info.address_mode_v, info.address_mode_w]);
        let along = |i: usize| match i < lookup.axes {
            true => wrap(modes[i], at[i] + lookup.offset[i], level.extent[i].into()),
            false => Some([0, 0, lookup.layer][i]),
        };
        let color = if let [Some(x), Some(y), Some(z)] = from_fn(along) {
            level.at([x, y, z])
        } else {
            let name = format!("{:?}", info.border_color);
            let is_one = |i| if i < 3 { name.contains("WHITE") } else { name.contains("OPAQUE") };
            from_fn(|i| f64::from(if self.codec.has(i) { is_one(i) } else { i == 3 }))
        };
        let Some(reference) = lookup.reference else { return color };
        let reference = if self.codec.numeric == "UNORM" { reference.clamp(0.0, 1.0) } else { reference };
        [f64::from(compare(info.compare_op, reference, color[0])); 4]
    }

    /// The digits of `case` in base 3 choose among the places [`around`] each coordinate.
    fn filter(&self, info: &vk::SamplerCreateInfo, lookup: &Lookup, level: usize, linear: bool, case: usize) -> Color {
        let scale = |i: usize| if info.unnormalized_coordinates != 0 { 1 } else { self.levels[level].extent[i] };
        let at: [f64; 3] =
            from_fn(|i| around(lookup.at[i] * f64::from(scale(i)), 0.5)[case / 3usize.pow(i as u32) % 3]);
        if !linear {
            return self.texel(info, lookup, level, at.map(|c| c.floor() as i64));
        }
        (0..1 << lookup.axes).fold([0.0; 4], |sum, corner: i64| {
            let share = |i: usize| ((at[i] - 0.5).rem_euclid(1.0) - (1 - (corner >> i & 1)) as f64).abs();
            let texel = self.texel(info, lookup, level, from_fn(|i| (at[i] - 0.5).floor() as i64 + (corner >> i & 1)));
            from_fn(|i| sum[i] + texel[i] * (0..lookup.axes).map(share).product::<f64>())
        })
    }

    /// The least and the greatest result at one place [`around`] the level of detail, over all coordinates likewise.
    fn bounds(&self, info: &vk::SamplerCreateInfo, lookup: &Lookup, place: usize) -> [Color; 2] {
        let (lod, clamp) =
            (lookup.lod + f64::from(info.mip_lod_bias), |lod: f64| lod.clamp(info.min_lod.into(), info.max_lod.into()));
        let linear = (if clamp(around(lod, 0.0)[place]) <= 0.0 { info.mag_filter } else { info.min_filter })
            == vk::Filter::LINEAR;
        let last = self.levels.len() - 1;
        let level = around(clamp(lod), 0.0)[place].clamp(0.0, last as f64);
        let level = if info.mipmap_mode == vk::SamplerMipmapMode::LINEAR { level } else { (level + 0.5).ceil() - 1.0 };
        let [near, far] = [level as usize, last.min(level as usize + 1)].map(|level| {
            let cases = 0..3usize.pow(lookup.axes as u32);
            let colors: Vec<_> = cases.map(|case| self.filter(info, lookup, level, linear, case)).collect();
            [f64::min, f64::max].map(|pick| from_fn::<_, 4, _>(|i| colors.iter().map(|c| c[i]).reduce(pick).unwrap()))
        });
        from_fn(|side| from_fn(|i| near[side][i] + (far[side][i] - near[side][i]) * level.fract()))
    }

    /// Panics unless `found` is what sampling may give.
    #[track_caller]
    pub fn assert_sample(&self, info: &vk::SamplerCreateInfo, lookup: &Lookup, found: [u32; 4]) {
        let found = found.map(|word| self.codec.number(word));
        let bounds = [0, 1, 2].map(|place| self.bounds(info, lookup, place));
        // Filtering keeps at least the format's own precision: half a code for 8 bits, of which a tenth is taken here.
        let slack = match (self.codec.numeric.as_str(), self.codec.bits(0).max(self.codec.bits(3))) {
            ("SRGB", _) => self.codec.read_error(0, 1.0),
            ("UNORM", 8) => 0.05 / 255.0,
            _ => 1e-5,
        };
        let holds = (0..4).all(|i| is_among(found[i], bounds.iter().flatten().map(|color| color[i]), slack));
        assert!(holds, "{:?}\n{info:?}\n{lookup:?}\nfound {found:?}\nbounds {bounds:?}", self.image.layout.desc());
    }
}
